"""Nothing heavy is loaded before it is needed."""

import subprocess
import sys

import pytest

import workbench as wb

UI_AND_DASK_PACKAGES = {"ipywidgets", "anywidget", "altair", "dask", "distributed"}
NUMERIC_PACKAGES = {"pandas", "numba", "numpy", "pyarrow"}


def get_loaded_packages(code, *arguments):
    """The packages that a fresh process holds when `code` has ended."""
    report_modules = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    )
    command = [sys.executable, "-c", f"{report_modules}\n{code}", *arguments]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert process.returncode == 0, process.stderr
    packages = {name.partition(".")[0] for name in process.stderr.splitlines()[-1].split()}
    assert "workbench" in packages
    return packages


def test_importing_the_package_loads_no_library():
    assert not get_loaded_packages("import workbench") & (UI_AND_DASK_PACKAGES | NUMERIC_PACKAGES)


def test_dedupe_loads_no_widgets_charts_or_dask():
    code = (
        "import workbench as wb; wb.dedupe(wb.datasets.people(200).drop(columns='entity')).labels"
    )
    assert not get_loaded_packages(code) & UI_AND_DASK_PACKAGES


@pytest.mark.parametrize("command", [[], ["dedupe"], ["link"], ["app"]], ids=str)
def test_help_loads_no_library(command):
    packages = get_loaded_packages("from workbench.cli import main; main()", *command, "--help")
    assert not packages & (UI_AND_DASK_PACKAGES | NUMERIC_PACKAGES)


@pytest.mark.parametrize("name", wb.__all__)
def test_every_public_name_loads(name):
    assert callable(getattr(wb, name))
