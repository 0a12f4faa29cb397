import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path):
    """A function that runs the `workbench` command in a subprocess, with `tmp_path` as its cwd."""

    def run_command(*arguments, **options):
        command = [sys.executable, "-m", "workbench", *map(str, arguments)]
        process = subprocess.run(
            command, capture_output=True, encoding="utf-8", cwd=tmp_path, check=False, **options
        )
        assert "Traceback" not in process.stderr, process.stderr
        return process

    return run_command
