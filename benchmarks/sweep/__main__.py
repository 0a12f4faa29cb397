"""Time the public functions, commands and widget actions at two sizes, and flag excess growth.

Each action runs on `--rows` rows and on ten times as many, after a warm-up. Times are CPU seconds.
The exit status is 1 if an action is flagged.
"""

import gc
import tempfile
import warnings
from collections.abc import Callable
from contextlib import chdir

from benchmarks.sweep import library, widgets
from benchmarks.sweep.tables import TABLE_KINDS, SweepTable
from benchmarks.sweep.timer import SIZE_RATIO, SweepTimer, is_flagged
from benchmarks.timing import create_parser
from workbench.utils.errors import WorkbenchWarning

WARM_UP_ROWS = 300
GROUPS: dict[str, Callable[[SweepTable, SweepTimer], None]] = {
    "tables": library.sweep_tables,
    "dedupe": library.sweep_dedupe,
    "linkage": library.sweep_linkage,
    "project": library.sweep_project,
    "commands": library.sweep_commands,
    "data-widgets": widgets.sweep_data_widgets,
    "match-widgets": widgets.sweep_match_widgets,
    "app": widgets.sweep_app,
}


def run_group(group: str, table: SweepTable) -> SweepTimer:
    """Run the actions of `group` in a temporary working directory."""
    timer = SweepTimer()
    gc.collect()
    with (
        tempfile.TemporaryDirectory() as directory,
        chdir(directory),
        warnings.catch_warnings(action="ignore", category=WorkbenchWarning),
    ):
        GROUPS[group](table, timer)
    return timer


def main() -> None:
    parser = create_parser(__doc__, 10_000)
    parser.add_argument("--kinds", nargs="+", choices=list(TABLE_KINDS), default=list(TABLE_KINDS))
    parser.add_argument("--groups", nargs="+", choices=list(GROUPS), default=list(GROUPS))
    parser.add_argument("--all", action="store_true", help="also print what is not flagged")
    options = parser.parse_args()
    action_count = flagged_count = 0
    for kind in options.kinds:
        sizes = WARM_UP_ROWS, options.rows, SIZE_RATIO * options.rows
        tables = list(map(TABLE_KINDS[kind], sizes))
        for group in options.groups:
            _, small, large = (run_group(group, table) for table in tables)
            for name, message in large.refusals.items():
                print(f"{kind:<14}{name:<40} refused: {message}")
            for name in (name for name in large.seconds if name in small.seconds):
                seconds = small.seconds[name], large.seconds[name]
                is_excessive = is_flagged(*seconds, large.scopes[name])
                action_count, flagged_count = action_count + 1, flagged_count + is_excessive
                if is_excessive or options.all:
                    ratio = seconds[1] / max(seconds[0], 1e-6)
                    figures = f"{seconds[0]:8.3f} s {seconds[1]:8.3f} s {ratio:6.1f} times"
                    print(f"{kind:<14}{name:<40}{figures}{'  FLAGGED' * is_excessive}", flush=True)
    print(f"{flagged_count} of {action_count} actions are flagged.")
    raise SystemExit(bool(flagged_count))


if __name__ == "__main__":
    main()
