"""CPU time of households, totals and several sources, beside that of the matching.

Usage: python -m benchmarks.mastering [ROWS]
"""

import sys
import time
from collections.abc import Callable

import workbench as wb

DEFAULT_ROWS = 1_000_000
WARM_UP_ROWS = 3000


def measure_steps(row_count: int) -> dict[str, float]:
    """Return the CPU seconds of each step, summed over all threads."""
    seconds = {}

    def measure_step[Result](name: str, run: Callable[[], Result]) -> Result:
        start = time.process_time()
        result = run()
        seconds[name] = time.process_time() - start
        return result

    gifts = wb.datasets.donations(row_count).drop(columns="entity")
    rules = {"given": ("sum", "amount"), "gifts": "count", "last_gift": ("largest", "gift_date")}
    donors = measure_step("donations: dedupe", lambda: wb.dedupe(gifts))
    measure_step("donations: household ids", donors.households)
    measure_step("donations: household records", lambda: donors.mastered_households(rules).table)
    measure_step("donations: golden records", donors.mastered)
    measure_step("donations: golden records with totals", lambda: donors.mastered(rules))

    ledgers = {name: t.drop(columns="entity") for name, t in wb.datasets.ledgers(row_count).items()}
    rules = {"total": ("sum", "amount"), "payments": "count", "last_paid": ("largest", "paid")}
    vendors = measure_step("ledgers: mapping and dedupe", lambda: wb.dedupe(ledgers))
    measure_step("ledgers: golden records", vendors.mastered)
    measure_step("ledgers: golden records with totals", lambda: vendors.mastered(rules))
    return seconds


if __name__ == "__main__":
    measure_steps(WARM_UP_ROWS)
    for step, duration in measure_steps(int(sys.argv[1]) if sys.argv[1:] else DEFAULT_ROWS).items():
        print(f"{step:42} {duration:6.1f} s")
