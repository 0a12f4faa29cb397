import json
import subprocess
import sys
from contextlib import suppress

import pytest
from distributed import Client
from typer.testing import CliRunner

import workbench as wb
from workbench.cli import app, dedupe, index, profile, project, validate  # noqa: F401


@pytest.fixture
def run_command(workers, people, tmp_path, monkeypatch):
    """Run a command in this process, on the test cluster."""
    monkeypatch.chdir(tmp_path)
    people[:180].to_parquet("in.parquet", index=False)

    def invoke_app(*arguments):
        return CliRunner().invoke(app, [*arguments, "--scheduler", workers.scheduler.address])

    yield invoke_app
    with suppress(ValueError):  # Each command has left its client open.
        while True:
            Client.current().close()


def test_dedupe_and_run_commands_match_local_result(run_command):
    result = run_command("dedupe", "in.parquet", "-o", "a", "--golden", "g", "--recipe", "r.toml")
    expected = wb.dedupe("in.parquet")
    assert result.stdout.strip() == expected.headline
    assert len(wb.read("g")) == expected.summary.clusters
    assert run_command("run", "r.toml", "-o", "b").exit_code == 0
    assert wb.read("a").equals(wb.read("b")) and wb.read("g").equals(wb.read("b_masters"))
    assert "exists already" in str(run_command("dedupe", "in.parquet", "-o", "a").exception)


def test_link_index_profile_and_validate_commands_run_on_cluster(run_command):
    assert run_command("link", "in.parquet", "in.parquet", "-o", "links").exit_code == 0
    assert "link_score" in wb.read("links")
    assert (
        run_command("index", "in.parquet", "--directive", "&last_name", "-o", "index").exit_code
        == 0
    )
    assert "matching_id" in wb.read("index")
    assert "first_name" in run_command("profile", "in.parquet").stdout

    validate_arguments = (
        "validate",
        "in.parquet",
        "-r",
        "A: LENGTH(phone) > 11",
        "--fix",
        "A: SkipRecord()",
    )
    result = run_command(*validate_arguments, "--json", "-o", "fixed", "--log", "log")
    assert json.loads(result.stdout) == json.loads(
        CliRunner().invoke(app, [*validate_arguments, "--json"]).stdout
    )
    assert len(wb.read("fixed")) + len(wb.read("log")) == 180


def test_missing_dask_extra_error_names_install_command():
    code = "import sys; sys.modules['distributed'] = None; from workbench.cli import main; main()"
    command = [sys.executable, "-c", code, "dedupe", "in.parquet", "--scheduler", "unused"]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == 2 and "pip install 'match-workbench[dask]'" in result.stderr
