"""Spreadsheet number formats that pad an integer with zeros, such as `00000` for a ZIP code."""

import operator
import re
from functools import lru_cache
from typing import NamedTuple

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|.', re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_PLACEHOLDERS = ("0", "#", "?")
# Unquoted, these mark a decimal, grouped, percent, fraction, scientific, date or text format.
_NON_INTEGER_TOKENS = frozenset(".,%/@eEdDmMyYhHsS")


class _Section(NamedTuple):
    """One of the semicolon-separated parts of a number format."""

    condition: tuple[str, float] | None
    tokens: list[str]  # Empty unless the section pads with zeros.


def has_zero_padding(number_format: str) -> bool:
    """Return whether any section of `number_format` pads integers with zeros."""
    return any(section.tokens for section in _parse_sections(number_format))


def apply_zero_padding(digits: str, number_format: str) -> str:
    """Format a non-negative integer: 2134 in `00000` is `02134`. Other values are unchanged."""
    if not digits.isdecimal():
        return digits
    tokens = _select_tokens(_parse_sections(number_format), int(digits))
    if len(digits) > sum(token in _PLACEHOLDERS for token in tokens):
        return digits
    remaining, parts = list(digits), []
    for token in reversed(tokens):
        if token not in _PLACEHOLDERS:
            parts.append(token[1:] if token[0] == "\\" else token.strip('"'))
        elif remaining or token == "0" or "0" in tokens[: len(tokens) - len(parts)]:
            parts.append(remaining.pop() if remaining else "0")
        else:
            parts.append("")
    text = "".join(reversed(parts)).strip()
    # Excel's ZIP+4 format displays the five-digit ZIP code 02134 as 00000-2134.
    return digits.zfill(5) if len(digits) <= 5 and re.fullmatch(r"0000\d-\d{4}", text) else text


def _select_tokens(sections: list[_Section], number: int) -> list[str]:
    """Return the tokens of the first section that applies to the non-negative `number`."""
    if number == 0 and len(sections) > 2 and not any(section.condition for section in sections):
        return sections[2].tokens
    for condition, tokens in sections:
        if condition is None or _COMPARISONS[condition[0]](number, condition[1]):
            return tokens
    return []


@lru_cache(maxsize=256)
def _parse_sections(number_format: str) -> list[_Section]:
    sections: list[_Section] = []
    condition = None
    tokens: list[str] = []
    for token in [*_TOKEN.findall(number_format), ";"]:
        if token == ";":
            placeholders = [
                format_token for format_token in tokens if format_token in _PLACEHOLDERS
            ]
            is_padded = "0" in placeholders[:-1] and _NON_INTEGER_TOKENS.isdisjoint(tokens)
            sections.append(_Section(condition, tokens if is_padded else []))
            condition, tokens = None, []
        elif match := _CONDITION.fullmatch(token):
            condition = match[1], float(match[2])
        elif token[0] not in "[_*":  # Colors, locales and alignment add no text.
            tokens.append(token)
    return sections
