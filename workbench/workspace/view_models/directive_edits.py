"""Edit operations on directives, and their conversion to text and view models."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from workbench.blocking.directive import Directive, DirectiveField, DirectiveGroup

_LINE_PATTERN = re.compile(r"(?:`[^`]*`|[^\n])+")  # A quoted column name may contain a newline.


def apply_directive_edit(
    directives: Sequence[Directive], edit: Mapping[str, Any]
) -> list[Directive]:
    """Return `directives` after `edit`, whose `directive`, `group` and `field` are indices.

    Its `action` is "add" (the column `value`), "remove", "depth", "require" or "drop" (the whole
    directive). Adding past the last group or directive appends one. Empty groups and directives are
    removed.
    """
    group_lists = [*(list(item.groups) for item in directives), []]
    groups, action = group_lists[edit["directive"]], edit["action"]
    position, value = edit.get("group", 0), edit.get("value")
    group_specs = [(list(group.fields), group.required) for group in groups] + [([], False)]
    fields = group_specs[position][0]
    if action == "add":
        depth = max((f.depth for g in groups for f in g.fields if f.name == value), default=0)
        for group_fields, _ in group_specs:  # Adding a field that is already used moves it.
            group_fields[:] = [field for field in group_fields if field.name != value]
        fields.append(DirectiveField(str(value), depth))
    elif action == "remove":
        del fields[edit["field"]]
    elif action == "depth":
        name = fields[edit["field"]].name
        for group_fields, _ in group_specs:  # A field has one depth, wherever it appears.
            group_fields[:] = [
                replace(f, depth=int(value or 0)) if f.name == name else f for f in group_fields
            ]
    elif action == "require":
        group_specs[position] = fields, bool(value)
    elif action == "drop":
        group_specs = []
    groups[:] = [
        DirectiveGroup(tuple(fields), required) for fields, required in group_specs if fields
    ]
    return [Directive(tuple(item)) for item in group_lists if item]


def split_directive_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the line number and the text of each directive in `text`."""
    for line_match in _LINE_PATTERN.finditer(text):
        if line_match[0].strip():
            yield text.count("\n", 0, line_match.start()) + 1, line_match[0]


def to_view_model(directive: Directive, distance: int) -> dict[str, Any]:
    """Return the data that static/groups.js renders for `directive`."""
    depths = directive.depths
    groups = [
        {"required": group.required, "fields": [[f.name, depths[f.name]] for f in group.fields]}
        for group in directive.groups
    ]
    return {"groups": groups, "meaning": describe_directive(directive, distance)}


def describe_directive(directive: Directive, distance: int) -> str:
    """Return a sentence that states when `directive` links two rows."""

    def list_group_names(required: bool) -> list[str]:
        groups = (group for group in directive.groups if group.required == required)
        return [" + ".join(field.name for field in group.fields) for group in groups]

    required, optional = list_group_names(True), list_group_names(False)
    if not distance or len(optional) < 2:
        return f"Rows link when they agree on {_join_names([*required, *optional])}."
    required_clause = f"on {_join_names(required)}, and " if required else ""
    quantifier = f"all but {distance}" if distance < len(optional) - 1 else "any one"
    return f"Rows link when they agree {required_clause}on {quantifier} of {_join_names(optional)}."


def _join_names(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
