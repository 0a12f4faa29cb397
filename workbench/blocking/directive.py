"""The directive language: which fields must agree, and how closely, for two records to link.

directive = group { ";" group }
group     = [ "&" ] field { "," field }
field     = column_name [ "%" [ digits ] ]
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from workbench.utils.errors import WorkbenchError
from workbench.utils.validation import find_column

MAX_DEPTH = 999
MAX_PARTS = 60  # Maximum groups, and fields, per directive, so that a bit mask fits an int64.
MAX_LENGTH = 20_000

_FIELD = re.compile(
    r"(?:`(?P<quoted>(?:[^`]|``)*+)`\s*|(?P<bare>[^`%&]+))(?:%\s*(?P<depth>[0-9]*))?"
)


@dataclass(frozen=True)
class DirectiveField:
    """A column, from whose values up to `depth` characters may be deleted."""

    name: str
    depth: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.depth <= MAX_DEPTH:
            raise WorkbenchError(
                f"directive: the depth after % in {self.name!r} must be 0 to {MAX_DEPTH}, "
                f"got {self.depth}."
            )

    def __str__(self) -> str:
        is_identifier = re.fullmatch(r"\w+", self.name)
        name = self.name if is_identifier else "`" + self.name.replace("`", "``") + "`"
        return f"{name}%{self.depth}" if self.depth else name


@dataclass(frozen=True)
class DirectiveGroup:
    """Fields that a key includes or omits together. A required group is never omitted."""

    fields: tuple[DirectiveField, ...]
    required: bool = False

    def __post_init__(self) -> None:
        if not self.fields:
            raise WorkbenchError("directive: a group needs at least one field.")

    def __str__(self) -> str:
        return "&" * self.required + ",".join(map(str, self.fields))


@dataclass(frozen=True, repr=False)
class Directive:
    """A blocking rule such as `first%1;last;street;&zip`. Construct it with `parse`.

    `Directive.parse(str(directive)) == directive` holds for every directive.

    Parameters
    ----------
    groups : The groups, in order.
    """

    groups: tuple[DirectiveGroup, ...]

    def __post_init__(self) -> None:
        if isinstance(self.groups, str):
            raise WorkbenchError(
                f"directive: groups must be a tuple; use Directive.parse({self.groups!r}) for text."
            )
        if not self.groups:
            raise WorkbenchError("directive: groups must not be empty.")
        names = {field.name for field in self.fields}
        if max(len(self.groups), len(names)) > MAX_PARTS:
            raise WorkbenchError(
                f"directive: it has {len(self.groups)} groups of {len(names)} fields, and the "
                f"limit for each is {MAX_PARTS}. Name fewer columns."
            )

    @classmethod
    def parse(cls, text: str) -> Directive:
        """Parse the text of a directive.

        Parameters
        ----------
        text : Groups separated by `;`, each a list of fields separated by `,`. A leading `&` makes
            a group required, and `%N` after a field allows N deleted characters.

        Returns
        -------
        The directive.

        Raises
        ------
        WorkbenchError : If `text` is invalid. The message quotes the invalid group.
        """
        if len(text) > MAX_LENGTH:
            raise WorkbenchError(
                f"directive: the text has {len(text):,} characters, which is longer than the "
                f"limit of {MAX_LENGTH:,}."
            )
        groups = tuple(_parse_group(part) for part in _split_unquoted(text, ";") if part)
        if not groups:
            raise WorkbenchError(
                f"directive: {text!r} has no groups. Name columns, as in 'first;last;&zip'."
            )
        return cls(groups)

    @property
    def fields(self) -> list[DirectiveField]:
        """Every occurrence of a field, in order."""
        return [field for group in self.groups for field in group.fields]

    @property
    def depths(self) -> dict[str, int]:
        """The maximum depth of each field over its occurrences."""
        depths: dict[str, int] = {}
        for field in self.fields:
            depths[field.name] = max(field.depth, depths.get(field.name, 0))
        return depths

    def spelled_as(self, columns: Iterable[Hashable]) -> Directive:
        """Resolve the field names against the columns of a table.

        Parameters
        ----------
        columns : The column labels. An exact match takes precedence over a case-insensitive one.

        Returns
        -------
        An equivalent directive whose field names are spelled as in `columns`.

        Raises
        ------
        WorkbenchError : If a field name is not in `columns`.
        """
        names = [str(column) for column in columns]

        def resolve_field(field: DirectiveField) -> DirectiveField:
            return DirectiveField(str(find_column(field.name, names, "directive")), field.depth)

        return Directive(
            tuple(
                DirectiveGroup(tuple(map(resolve_field, group.fields)), group.required)
                for group in self.groups
            )
        )

    def __str__(self) -> str:
        return ";".join(map(str, self.groups))

    def __repr__(self) -> str:
        return f"Directive.parse({str(self)!r})"


DirectivesLike = str | Directive | Sequence[str | Directive]


def parse_directives(directives: DirectivesLike) -> tuple[Directive, ...]:
    """Parse one directive, or a list of alternatives, each a string or a `Directive`."""
    items = list(directives) if isinstance(directives, (list, tuple)) else [directives]
    if not items:
        raise WorkbenchError("directive: the list [] is empty. Give at least one directive.")
    return tuple(map(_as_directive, items))


def _as_directive(item: object) -> Directive:
    if isinstance(item, Directive):
        return item
    if isinstance(item, str):
        return Directive.parse(item)
    raise WorkbenchError(
        f"directive: expected text such as 'first;last;&zip', not a {type(item).__name__}."
    )


def _split_unquoted(text: str, separator: str) -> list[str]:
    """Split `text` at each `separator` outside backticks, and strip the parts."""
    parts, start, is_quoted = [], 0, False
    for offset, character in enumerate(text):
        is_quoted ^= character == "`"
        if character == separator and not is_quoted:
            parts.append(text[start:offset].strip())
            start = offset + 1
    if is_quoted:
        raise WorkbenchError(f"directive: a backtick in {text[start:].strip()!r} is not closed.")
    return [*parts, text[start:].strip()]


def _parse_group(text: str) -> DirectiveGroup:
    parts = _split_unquoted(text.removeprefix("&"), ",")
    return DirectiveGroup(tuple(_parse_field(part, text) for part in parts), text.startswith("&"))


def _parse_field(text: str, group: str) -> DirectiveField:
    field_match = _FIELD.fullmatch(text)
    if not field_match:
        raise WorkbenchError(f"directive: cannot read {group!r}. {_describe_syntax_error(text)}")
    name = (
        field_match["bare"].strip()
        if field_match["bare"]
        else field_match["quoted"].replace("``", "`")
    )
    if field_match["depth"] is None:
        return DirectiveField(name)
    # Ten digits already exceed MAX_DEPTH, and `int` rejects very long digit strings.
    return DirectiveField(
        name, int(field_match["depth"].lstrip("0")[:10] or 0) if field_match["depth"] else 1
    )


def _describe_syntax_error(field: str) -> str:
    if not field or field.startswith("%"):
        return "A column name is missing."
    if "&" in field:
        return "& may only start a group, as in '&city,state'. A name with & goes in backticks."
    return "Write a field as name, name%2 or `a name with symbols`%2."
