"""Formatting of numbers, lists and suggestions for messages."""

from collections.abc import Iterable, Sequence

_MIN_SUGGESTION_SCORE = 60  # Of 100.
_MAX_LISTED_CHOICES = 20


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Format `count` with `noun`, as in "1 row" and "2,000 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_large_number(count: float) -> str:
    """Format `count` compactly, as in `12,345` or `1.2 billion`."""
    if count >= 1e15:
        return f"{count:.1e}"
    for size, word in [(1e12, "trillion"), (1e9, "billion"), (1e6, "million")]:
        if count >= size:
            return f"{count / size:.1f} {word}"
    return f"{count:,.0f}"


def format_bytes(count: float) -> str:
    """Format `count` bytes in kB, MB, GB or TB."""
    for size, unit in [(1e12, "TB"), (1e9, "GB"), (1e6, "MB")]:
        if count >= size:
            return f"{count / size:,.1f} {unit}"
    return f"{count / 1e3:.1f} kB"


def format_truncated_list(items: Sequence[object], limit: int) -> str:
    """Join the first `limit` of `items`, and append the number omitted."""
    suffix = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(str, items[:limit])) + suffix


def format_suggestion(name: object, choices: Iterable[object]) -> str:
    """Suggest the entry of `choices` most similar to `name`, or list them if none is similar."""
    from rapidfuzz import fuzz, process

    names = [str(choice) for choice in choices]
    nearest = process.extractOne(
        str(name),
        names,
        scorer=fuzz.ratio,
        processor=str.casefold,
        score_cutoff=_MIN_SUGGESTION_SCORE,
    )
    if nearest:
        return f"Did you mean {nearest[0]!r}?"
    if not names:
        return "There is nothing to choose from."
    return f"Choose from {format_truncated_list(list(map(repr, names)), _MAX_LISTED_CHOICES)}."
