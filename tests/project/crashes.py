"""Kill a process at random times during a change, and check that the change is atomic.

Usage: python -m tests.project.crashes KILL_COUNT
"""

import multiprocessing
import random
import shutil
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import workbench as wb
from tests.project.helpers import make_people, snapshot_project
from workbench.utils import progress


def add_source(project):
    project.add(make_people(400)[300:], source="b", id="id")


def merge_entities(project):
    project.merge([1, 2, 3])


def create_project(directory):
    project = wb.Project(directory)
    project.add(make_people(400)[:300], source="a", id="id")
    return project


def _run_until_killed(directory, change, stage, pipe):
    """Time `change` on copies of `directory`, then apply it. Timing starts at `stage`."""

    def time_change(project, on_start):
        start_times = []

        def record_start(current_stage, *_):
            if not start_times and stage in (current_stage, None):
                start_times.append(time.perf_counter())
                on_start()

        with progress.observe_progress(record_start):
            progress.report_progress("Starting")
            change(project)
        return time.perf_counter() - start_times[0]

    for suffix in "ab":
        duration_seconds = time_change(
            wb.Project(shutil.copytree(directory, f"{directory}-{suffix}")), int
        )
    time_change(wb.Project(directory), lambda: pipe.send(duration_seconds))
    time.sleep(600)


def kill_at_random(root_directory, kill_count, seed=0):
    """Kill `kill_count` changes, half of them while saving. Return the count of each outcome."""
    rng, base_project, outcomes = (
        random.Random(seed),
        create_project(root_directory / "base"),
        Counter(),
    )
    expected_states = {}
    for change in add_source, merge_entities:
        change(
            completed := wb.Project(
                shutil.copytree(base_project.folder, root_directory / change.__name__)
            )
        )
        expected_states[change] = [snapshot_project(base_project), snapshot_project(completed)]
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    context.set_forkserver_preload(["workbench.api.project.project"])
    for iteration in range(kill_count):
        change = (add_source, merge_entities)[iteration % 2]
        stage = ("Saving", None)[iteration // 2 % 2]
        directory = shutil.copytree(base_project.folder, root_directory / str(iteration))
        parent_pipe, child_pipe = context.Pipe()
        process = context.Process(
            target=_run_until_killed, args=(directory, change, stage, child_pipe)
        )
        process.start()
        child_pipe.close()
        time.sleep(rng.uniform(0, parent_pipe.recv()))
        process.kill()
        process.join()
        reopened = wb.Project(directory)
        is_committed = expected_states[change].index(snapshot_project(reopened))
        outcomes[change.__name__, ("before", "after")[is_committed]] += 1
        if not is_committed:
            change(reopened)
        assert snapshot_project(wb.Project(directory)) == expected_states[change][1]
    return outcomes


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        print(dict(kill_at_random(Path(temporary_directory), int(sys.argv[1]))))
