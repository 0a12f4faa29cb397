"""Splitting of rule text into entries, with source locations for error messages."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from workbench.utils.errors import WorkbenchError

RuleText = str | Mapping[str, str] | Iterable[tuple[str, str]]

MAX_RULE_TEXT_LENGTH = 2_000_000
STRING_LITERAL_PATTERN = r"""'(?:[^'\\]|\\[\s\S])*+'|"(?:[^"\\]|\\[\s\S])*+\""""
BACKTICKED_NAME_PATTERN = r"`(?:[^`]|``)*+`"
_TOKEN = re.compile(
    rf"""{STRING_LITERAL_PATTERN}|{BACKTICKED_NAME_PATTERN}|//[^\n]*|[()\[\];\n'"`]"""
)
_CLOSING_BRACKETS = {"(": ")", "[": "]"}
_CONTEXT_LENGTH = 50  # Characters shown on each side of an error.


class RuleError(WorkbenchError):
    """An error in rule text. `entry`, `line` and `column` are 1-based."""

    source: str  # "rules", "fixes" or "definitions"
    entry: int
    line: int
    column: int
    problem: str


class RuleSpan(NamedTuple):
    """The span `full_text[start:stop]`, with comments replaced by spaces."""

    source: str
    entry_number: int
    full_text: str
    start: int
    stop: int

    @property
    def text(self) -> str:
        return self.full_text[self.start : self.stop].strip()

    def build_error(self, offset: int, problem: str) -> RuleError:
        """Return an error located at `offset` in `full_text`."""
        before = self.full_text[:offset].rpartition("\n")[2]
        after = self.full_text[offset:].partition("\n")[0].rstrip()
        line, column = self.full_text.count("\n", 0, offset) + 1, len(before) + 1
        context = before[-_CONTEXT_LENGTH:].replace("\t", " ")
        error = RuleError(
            f"{self.source}, entry {self.entry_number} (line {line}, column {column}): {problem}\n"
            f"    {context}{after[:_CONTEXT_LENGTH]}\n    {' ' * len(context)}^"
        )
        error.source, error.entry, error.problem = self.source, self.entry_number, problem
        error.line, error.column = line, column
        return error

    def split(self, separator: str, syntax: str) -> tuple[RuleSpan, RuleSpan]:
        """Split at the first `separator`. The error message shows the expected `syntax`."""
        offset = self.full_text.find(separator, self.start, self.stop)
        if offset < 0 or (separator == ":" and self.full_text.startswith(":=", offset)):
            raise self.build_error(self.start, f"an entry has the form {syntax}.")
        return self._replace(stop=offset), self._replace(start=offset + len(separator))


def split_entries(rules: RuleText, source: str) -> list[RuleSpan]:
    """Return the entries that are not blank. `source` names the argument in errors."""
    text = to_rule_text(rules, source)
    if len(text) > MAX_RULE_TEXT_LENGTH:
        raise WorkbenchError(
            f"{source}: the text exceeds the limit of {MAX_RULE_TEXT_LENGTH:,} characters."
        )
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    text = _TOKEN.sub(lambda match: " " * len(match[0]) if match[0][0] == "/" else match[0], text)
    return list(_split_entries(text + "\n", source))


def to_rule_text(rules: RuleText, source: str) -> str:
    """Return rule text unchanged, or pairs formatted one per line."""
    if isinstance(rules, str):
        return rules
    separator = " := " if source == "definitions" else ": "
    try:
        items = rules.items() if isinstance(rules, Mapping) else rules
        return "\n".join(item if isinstance(item, str) else separator.join(item) for item in items)
    except TypeError:
        raise WorkbenchError(
            f"{source}: expected text, or a list of (left, right) pairs of text."
        ) from None


def _split_entries(text: str, source: str) -> Iterator[RuleSpan]:
    entry_number, start = 1, 0
    open_offsets: list[int] = []

    def build_error(offset: int, problem: str) -> RuleError:
        return RuleSpan(source, entry_number, text, start, len(text)).build_error(offset, problem)

    for match in _TOKEN.finditer(text):
        token, offset = match[0], match.start()
        if token in ("'", '"', "`"):
            raise build_error(offset, f"this {token} is never closed.")
        if token in ("(", "["):
            open_offsets.append(offset)
        elif token in (")", "]") and not (
            open_offsets and _CLOSING_BRACKETS[text[open_offsets.pop()]] == token
        ):
            raise build_error(offset, f"this {token} closes nothing.")
        elif token in (";", "\n") and not open_offsets:
            if body := text[start:offset].lstrip():
                yield RuleSpan(source, entry_number, text, offset - len(body), offset)
                entry_number += 1
            start = offset + 1
    if open_offsets:
        raise build_error(open_offsets[-1], f"this {text[open_offsets[-1]]} is never closed.")
