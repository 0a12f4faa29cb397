"""CPU times of named actions, and the test of their growth."""

import time
from collections.abc import Callable
from typing import Any

from workbench.utils.errors import WorkbenchError
from workbench.workspace import jobs

SIZE_RATIO = 10
# The largest acceptable time ratio for SIZE_RATIO times the rows. An action on the whole table may
# sort it. One on a few rows may still pass over an array of the table's length.
MAX_RATIOS = {"table": 15, "rows": 5}
MIN_FLAGGED_SECONDS = 0.1  # Ratios of shorter times are mostly noise.


class SweepTimer:
    """Records the CPU seconds of each action, including those of the jobs that it starts."""

    is_silent = True  # The scenarios of `benchmarks.panels` then do not sleep.

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.scopes: dict[str, str] = {}
        self.refusals: dict[str, str] = {}

    def __call__(self, name: str, action: Callable[[], Any], scope: str = "table") -> Any:
        """Return the result of `action`, or None if it refuses its input."""
        start_time = time.process_time()
        try:
            result = action()
        except WorkbenchError as error:
            self.refusals[name] = str(error)
            return None
        jobs.wait()
        self.seconds[name], self.scopes[name] = time.process_time() - start_time, scope
        return result

    def read_attributes(self, owner: Any, names: str) -> None:
        """Time the first read of each attribute of `owner` in the space-separated `names`."""
        for name in names.split() if owner is not None else ():
            self(f"{type(owner).__name__}.{name}", lambda name=name: getattr(owner, name))  # type: ignore[misc]


def is_flagged(small_seconds: float, large_seconds: float, scope: str) -> bool:
    """Return whether the time grew faster than an action of `scope` needs."""
    return large_seconds >= max(MIN_FLAGGED_SECONDS, MAX_RATIOS[scope] * small_seconds)
