"""Launchers for Voilà and JupyterLab: loopback only, token-authenticated, no outbound requests."""

import logging
import os
import tempfile
import threading
import time
import webbrowser
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion

DIRECTORY_ENV_VAR = "WORKBENCH_FOLDER"
FILE_ENV_VAR = "WORKBENCH_FILE"
START_TIME_ENV_VAR = "WORKBENCH_STARTED"
DEFAULT_APP = "workbench"
REDIRECT_LIFETIME_SECONDS = 120

_PACKAGE_DIRECTORY = Path(__file__).parent


def find_app_notebooks() -> dict[str, Path]:
    """Return the app notebooks by name, from this package or the root of a checkout."""
    packaged_directory, checkout_directory = (
        _PACKAGE_DIRECTORY / "voila_apps",
        _PACKAGE_DIRECTORY.parents[1] / "voila_apps",
    )
    directory = (
        checkout_directory
        if (checkout_directory.parent / "pyproject.toml").is_file()
        else packaged_directory
    )
    return {path.stem: path for path in sorted(directory.glob("*.ipynb"))}


def resolve_app_arguments(name: str | None, file: Path | None) -> tuple[Path, Path | None]:
    """Resolve `workbench app [NAME] [FILE]` to a notebook and a file."""
    apps = find_app_notebooks()
    if name and name not in apps:
        if file or not (Path(name).exists() or Path(name).suffix):
            raise WorkbenchError(f"There is no app {name!r}. {format_suggestion(name, apps)}")
        file, name = Path(name), None
    if file and not file.exists():
        raise WorkbenchError(f"There is no file {file}.")
    return apps[name or DEFAULT_APP], file.resolve() if file else None


def resolve_root_directory(file: Path | None) -> Path:
    """Return the directory that the page may read: the working one, unless `file` is outside."""
    working_directory = Path.cwd().resolve()
    if file and file.is_dir():
        return file
    return file.parent if file and not file.is_relative_to(working_directory) else working_directory


def serve_notebook(
    notebook: Path,
    file: Path | None = None,
    *,
    port: int = 8866,
    browser: bool = True,
    base_url: str = "/",
    host_name: str = "localhost",
) -> None:
    """Serve `notebook` with Voilà on the loopback address, until interrupted."""
    os.environ[DIRECTORY_ENV_VAR] = str(resolve_root_directory(file))
    os.environ[FILE_ENV_VAR] = str(file or "")
    os.environ[START_TIME_ENV_VAR] = str(time.time())
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    _prepend_share_directory("JUPYTER_PATH")

    from tornado.web import RequestHandler
    from traitlets.config import Config
    from voila.app import Voila

    class MissingTokenHandler(RequestHandler):
        def get(self) -> None:
            self.set_status(403)
            self.finish("Open the workbench by its full address, which ends in ?token=…")

    class Server(Voila):
        def init_handlers(self) -> list[Any]:
            """Handle the login URL, to which Voilà redirects without a token but does not serve."""
            return [(r".*/login", MissingTokenHandler), *super().init_handlers()]

        def launch_browser(self) -> None:
            """Open the URL with the token, which Voilà omits. Called once the server listens."""
            url = f"{self.connection_url}?{urlencode({'token': self.identity_provider.token})}"
            print(f"The workbench is at {url}\nPress Ctrl+C to stop it.", flush=True)
            if browser:
                threading.Thread(target=open_browser, args=[url], daemon=True).start()

    logging.getLogger("tornado").setLevel(logging.ERROR)
    server = Server(config=Config(_build_server_settings(port, base_url, host_name)))
    server.initialize([str(notebook)])
    server.start()


def _prepend_share_directory(variable: str) -> None:
    paths = [str(_PACKAGE_DIRECTORY / "share"), os.environ.get(variable)]
    os.environ[variable] = os.pathsep.join(filter(None, paths))


def _build_server_settings(port: int, base_url: str, host_name: str) -> dict[str, dict[str, Any]]:
    return {
        "Voila": {
            "ip": "127.0.0.1",
            "port": port,
            "base_url": f"/{base_url.strip('/')}/".replace("//", "/"),
            "auto_token": True,
            "open_browser": True,
            "log_level": "ERROR",
            # Voilà would otherwise execute a voila.py in the data directory.
            "config_file_paths": [],
            "tornado_settings": {
                "allow_remote_access": False,
                "local_hostnames": ["localhost", host_name],
            },
        },
        "VoilaConfiguration": {
            "template": "workbench",
            "file_allowlist": [],
            "show_tracebacks": True,
            "allow_template_override": "NO",
            "prelaunch_hook": _set_xsrf_cookie,
        },
        "KernelManager": {"transport_encryption": "auto"},
        "MappingKernelManager": {"cull_idle_timeout": 600, "cull_interval": 60},
    }


def _set_xsrf_cookie(request: Any, notebook: object, cwd: object) -> None:
    """Set the XSRF cookie, without which a closing tab cannot shut down its kernel."""
    _ = request.xsrf_token


def open_browser(url: str) -> None:
    """Open `url` through a private redirect file: other users can read a browser's command line.

    The file is in a visible subdirectory of the home directory, because a snap-packaged browser
    can read neither the temporary directory nor a hidden one.
    """
    try:
        with tempfile.TemporaryDirectory(prefix="workbench-", dir=Path.home()) as directory:
            page = Path(directory, "open.html")
            redirect = f'<meta http-equiv="refresh" content="0;url={escape(url)}">'
            page.write_text(redirect, encoding="utf-8")
            webbrowser.open(page.as_uri())
            time.sleep(REDIRECT_LIFETIME_SECONDS)
    except OSError as error:
        print(f"Cannot open a browser ({error}). Open the address above.", flush=True)


def launch_jupyterlab(arguments: list[str]) -> None:
    """Run JupyterLab without its news feed, update check and extension catalogue."""
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    _prepend_share_directory("JUPYTER_CONFIG_PATH")

    from jupyterlab.labapp import LabApp

    offline_options = [
        "--ServerApp.ip=127.0.0.1",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    LabApp.launch_instance([*offline_options, *arguments])
