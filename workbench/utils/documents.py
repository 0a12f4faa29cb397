"""Strict pydantic validation of stored documents, with errors that name the offending key.

Importing pydantic is slow, so only code that reads or writes a stored document imports this module.
"""

import reprlib
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Strict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion

# The default of a key that may be absent but not null. Defaults are not validated.
OMITTED: Any = None
# JSON and TOML store a tuple as a list. The items are still validated strictly.
FROM_LIST = Strict(False)
type Pair[First, Second] = Annotated[tuple[First, Second], FROM_LIST]

_TYPE_DESCRIPTIONS = {
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list",
    "tuple_type": "a list",
    "dict_type": "a table of settings",
    "model_type": "a table of settings",
}


class Document(BaseModel):
    """The base of stored schemas: immutable, without type coercion and without unknown keys."""

    model_config = ConfigDict(
        strict=True, frozen=True, extra="forbid", defer_build=True, protected_namespaces=()
    )

    @classmethod
    def get_stored_keys(cls) -> dict[str, str]:
        """Return the field name for each stored key, in declaration order."""
        return {field.alias or name: name for name, field in cls.model_fields.items()}

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, value: Any) -> Any:
        """Suggest a valid key, which the error of `extra="forbid"` cannot do."""
        stored_keys = cls.get_stored_keys()
        for key in value if isinstance(value, dict) else ():
            if key not in stored_keys:
                context = {"key": repr(key), "suggestion": format_suggestion(key, stored_keys)}
                raise PydanticCustomError(
                    "unknown_key", "has no setting {key}. {suggestion}", context
                )
        return value


def check_against(schema: type[BaseModel]) -> AfterValidator:
    """Return a validator that checks a dict against `schema` and keeps it a dict."""

    def check_value(value: dict[str, Any]) -> dict[str, Any]:
        schema.model_validate(value)
        return value

    return AfterValidator(check_value)


def validate_document[Schema: Document](schema: type[Schema], value: Any, root: str) -> Schema:
    """Return `value` parsed as `schema`.

    Raise `WorkbenchError` for the first violation. Its message has the key path, which starts with
    `root` and counts list items from 1.
    """
    try:
        return schema.model_validate(value)
    except ValidationError as error:
        violations = [(_resolve_path(value, details), details) for details in error.errors()]
    # A union reports one violation per member. The member that matched deepest is the relevant one.
    prefix = violations[0][0]
    path = max((path for path, _ in violations if path[: len(prefix)] == prefix), key=len)
    reason = _describe_violations([details for other, details in violations if other == path])
    location = "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in path)
    raise WorkbenchError(f"{root}{location} {reason}", code="invalid_document")


def _resolve_path(value: Any, details: ErrorDetails) -> list[int | str]:
    """Return the keys of the error's location that exist in `value`, without union labels."""
    path: list[int | str] = []
    for key in details["loc"]:
        is_index = isinstance(value, list | tuple) and isinstance(key, int) and key < len(value)
        if is_index or (isinstance(value, dict) and key in value):
            path.append(key)
            value = value[key]
    return path


def _describe_violations(violations: list[ErrorDetails]) -> str:
    """Return the predicate of a sentence about `violations`, which concern one value."""
    actual = reprlib.repr(violations[0]["input"])
    specific = [details for details in violations if details["type"] not in _TYPE_DESCRIPTIONS]
    if not specific:
        expected = dict.fromkeys(_TYPE_DESCRIPTIONS[details["type"]] for details in violations)
        return f"should be {' or '.join(expected)}, not {actual}."
    details = specific[0]
    match details["type"]:
        case "unknown_key":
            return details["msg"]
        case "missing" if isinstance(details["loc"][-1], str):
            return f"lacks {details['loc'][-1]!r}."
        case "missing":
            item_count = len(details["input"]) + sum(v["type"] == "missing" for v in specific)
            return f"should have {item_count} items, not {actual}."
        case "value_error":
            return f"{details['ctx']['error']}."
    return f"has the invalid value {actual}: {details['msg']}."
