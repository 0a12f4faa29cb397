"""The input files that a table was derived from, so that no write replaces one of them."""

import os
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import cached_property, wraps
from inspect import isfunction
from pathlib import Path
from typing import Any

import pandas as pd

_INPUTS_KEY = "input_paths"  # In `attrs`, or in the `__dict__` of a tracked object.
_GETTER_NAME = "_get_tracked_inputs"
_is_collecting = ContextVar("is_collecting", default=False)


def get_input_paths(*values: Any) -> list[str]:
    """Return the input paths of the tables, tracked objects and existing paths among `values`."""
    paths: list[Any] = []
    for value in values:
        if isinstance(value, (pd.DataFrame, pd.Series)):
            recorded = [value.attrs.get("source"), *_get_recorded_paths(value.attrs)]
            paths += [path for path in recorded if isinstance(path, (str, os.PathLike))]
        elif isinstance(value, (str, os.PathLike)):
            paths += _resolve_input_path(value)
        elif getter := getattr(type(value), _GETTER_NAME, None):
            paths += _get_recorded_paths(vars(value))
            with _is_collecting.set(True):
                paths += get_input_paths(*getter(value))
    return list(dict.fromkeys(map(os.fspath, paths)))


def record_inputs(result: Any, *inputs: Any) -> None:
    """Add the input paths of `inputs` to `result`, if it is a table or a tracked object."""
    if isinstance(result, (pd.DataFrame, pd.Series)):
        metadata = result.attrs
    elif hasattr(type(result), _GETTER_NAME):
        metadata = vars(result)
    else:
        return
    add_input_paths(metadata, get_input_paths(*inputs))


def add_input_paths(metadata: dict[Any, Any], paths: Iterable[str]) -> None:
    """Record `paths`, which may also be keys of database tables, in the `attrs` of a table."""
    recorded = _get_recorded_paths(metadata)
    known_paths = {metadata.get("source"), *recorded}
    if new_paths := [path for path in paths if path not in known_paths]:
        metadata[_INPUTS_KEY] = (*recorded, *new_paths)


def propagate_inputs[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Decorate `function` so that its result records the input paths of its arguments."""

    @wraps(function)
    def call_and_record(*args: P.args, **kwargs: P.kwargs) -> R:
        result = function(*args, **kwargs)
        if not _is_collecting.get():  # A getter may itself call a decorated method.
            record_inputs(result, *args, *kwargs.values())
        return result

    return call_and_record


def track_inputs[T: type](getter: Callable[[Any], Iterable[Any]]) -> Callable[[T], T]:
    """Apply `propagate_inputs` to every public method and property that a class defines.

    `getter` returns the tables, tracked objects and paths that an instance was built from.
    """

    def decorate_class(cls: T) -> T:
        for name, member in list(vars(cls).items()):
            if name.startswith("_"):
                continue
            if isinstance(member, cached_property):
                member.func = propagate_inputs(member.func)
            elif isinstance(member, property) and member.fget:
                setattr(cls, name, member.getter(propagate_inputs(member.fget)))
            elif isfunction(member):
                setattr(cls, name, propagate_inputs(member))
        setattr(cls, _GETTER_NAME, getter)
        return cls

    return decorate_class


def _resolve_input_path(value: str | os.PathLike[str]) -> list[Path]:
    """Return the resolved path in a list if `value` names an input, else an empty list.

    A `str` may be a column name or a value, so a directory needs a `Path` or a Parquet suffix.
    """
    try:
        path = Path(value).expanduser()
    except RuntimeError:  # `~name` is not a user's home directory.
        return []
    allows_directory = isinstance(value, os.PathLike) or path.suffix == ".parquet"
    return [path.resolve()] if path.is_file() or (allows_directory and path.is_dir()) else []


def _get_recorded_paths(metadata: dict[Any, Any]) -> tuple[str, ...]:
    recorded = metadata.get(_INPUTS_KEY)
    return tuple(recorded) if isinstance(recorded, (tuple, list)) else ()
