"""Attribute helpers for widgets, built on the public API of traitlets."""

from typing import Any

import traitlets as t
from traitlets.utils.bunch import Bunch

# The initial value of an attribute that a background job sets before any handler can read it. It is
# None at run time. Its type lets the attribute be annotated, and checked, as non-optional.
UNSET: Any = None


class DataFrameTrait(t.Any):
    """A DataFrame or None, compared by identity: `traitlets.Any` would compare every cell."""

    def get(self, obj: t.HasTraits, cls: type[Any] | None = None) -> Any:
        return vars(obj).get(f"_{self.name}_value")

    def set(self, obj: t.HasTraits, value: Any) -> None:
        old = self.get(obj)
        vars(obj)[f"_{self.name}_value"] = value
        if value is not old:
            obj.notify_change(Bunch(name=self.name, old=old, new=value, owner=obj, type="change"))


class ResultTrait(t.Any):
    """An output of a panel's jobs. Reading it from user code waits for the pending ones."""

    def __get__(self, obj: Any, cls: Any = None) -> Any:
        if obj is not None:
            obj.wait_for_jobs()
        return super().__get__(obj, cls)


class DataFrameResultTrait(ResultTrait, DataFrameTrait):
    """A `ResultTrait` that holds a DataFrame or None."""
