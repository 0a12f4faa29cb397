"""Install the project into a virtual environment and run it. Requires Python 3.14 or later.

python run.py app [ARGUMENTS]     open the app on a built-in sample (workbench app)
python run.py test [ARGUMENTS]    run the tests (pytest)
python run.py setup               only install the project and its development tools

The environment is .venv, on the Python version in .python-version if that is installed.
Set WORKBENCH_PYTHON to another version, such as 3.15, to use .venv-3.15 instead.
"""

from __future__ import annotations

import hashlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent
MIN_VERSION = (3, 14)
PINNED_VERSION = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
CURRENT_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


def query_interpreter(command: list[str]) -> tuple[str, str]:
    """Return the version and executable of the interpreter `command`; empty if it does not run."""
    script = "import sys; print('%d.%d' % sys.version_info[:2], sys.executable)"
    try:
        output = subprocess.check_output(
            [*command, "-X", "utf8", "-c", script], stderr=subprocess.DEVNULL, encoding="utf-8"
        )
    except (OSError, subprocess.CalledProcessError):
        return "", ""
    version, _, executable = output.strip().partition(" ")
    return version, executable


def find_interpreter(version: str) -> str | None:
    """Return the executable of Python `version` (major.minor), or None if it is not installed."""
    if version == CURRENT_VERSION:
        return sys.executable
    # The first match on PATH can be a version manager's shim that fails, so try every match.
    paths = [shutil.which(f"python{version}", path=directory) for directory in os.get_exec_path()]
    for command in [*([path] for path in paths if path), ["py", f"-{version}"]]:
        actual_version, executable = query_interpreter(command)
        if actual_version == version:
            return executable
    return None


def has_compiler() -> bool:
    """Return whether the C++ compiler that pip would call is on PATH."""
    command = os.environ.get("CXX") or sysconfig.get_config_var("CXX") or "cl"
    return shutil.which(shlex.split(command)[0]) is not None


def select_interpreter(requested_version: str | None) -> tuple[str, str]:
    """Return the version and executable to create the environment with, or exit with the cause."""
    version = requested_version or PINNED_VERSION
    if executable := find_interpreter(version):
        return version, executable
    if requested_version:
        sys.exit(f"WORKBENCH_PYTHON={version}, but Python {version} is not on PATH.")
    if sys.version_info < MIN_VERSION:
        sys.exit(f"Python {PINNED_VERSION} or later is required, got {CURRENT_VERSION}.")
    return CURRENT_VERSION, sys.executable


def format_compiler_notice(version: str) -> str:
    return (
        f"On Python {version}, the dependency python-crfsuite is built from source, which needs a "
        f"C and C++ compiler{'' if has_compiler() else '. None was found on PATH'}. "
        f"Python {PINNED_VERSION} needs no compiler: install it, and run.py uses it automatically."
    )


def get_environment_python(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install_project(environment: Path, requested_version: str | None, *, dev_tools: bool) -> None:
    """Install the project into `environment`, unless it already has the current requirements."""
    names = ("pyproject.toml", "constraints.txt", ".python-version")
    contents = [(ROOT / name).read_bytes() for name in names]
    digest = hashlib.sha256(b"".join([*contents, os.fsencode(ROOT)])).hexdigest()[:16]
    dev_stamp, stamp = environment / f"installed-{digest}-dev", environment / f"installed-{digest}"
    python = get_environment_python(environment)
    if python.exists() and (dev_stamp.exists() or (stamp.exists() and not dev_tools)):
        return

    version, executable = select_interpreter(requested_version)
    notice = "" if version == PINNED_VERSION else format_compiler_notice(version)
    print(f"Installing into {environment} with Python {version}, once. {notice}", flush=True)
    for outdated_stamp in environment.glob("installed-*"):
        outdated_stamp.unlink()
    is_reusable = query_interpreter([str(python)])[0] == version
    create = [executable, "-m", "venv", *([] if is_reusable else ["--clear"]), str(environment)]
    install = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    install += ["--constraint", "constraints.txt", "--editable", ".[dev]" if dev_tools else "."]
    if subprocess.call(create) or subprocess.call(install, cwd=ROOT):
        sys.exit(f"The installation failed; the cause is above. Run the command again. {notice}")
    (dev_stamp if dev_tools else stamp).touch()


def run_module(environment: Path, arguments: list[str], working_directory: Path) -> int:
    """Run `python -m arguments` as if `environment` were activated. Return the exit status."""
    python = get_environment_python(environment)
    path = os.pathsep.join([str(python.parent), *os.get_exec_path()])
    child = subprocess.Popen(
        [python, "-m", *arguments], cwd=working_directory, env={**os.environ, "PATH": path}
    )
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The child receives SIGINT and shuts down.
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    return child.wait()


def main() -> int:
    command, *arguments = sys.argv[1:] or ["--help"]
    if command not in ("app", "test", "setup"):
        print(__doc__)
        return 0 if command in ("-h", "--help") else 2
    requested_version = os.environ.get("WORKBENCH_PYTHON")
    is_default = requested_version in (None, "", PINNED_VERSION)
    environment = ROOT / (".venv" if is_default else f".venv-{requested_version}")
    install_project(environment, requested_version, dev_tools=command != "app")
    if command == "app":
        return run_module(environment, ["workbench", "app", *arguments], Path.cwd())
    if command == "test":
        return run_module(environment, ["pytest", *arguments], ROOT)
    return 0


if __name__ == "__main__":
    sys.exit(main())
