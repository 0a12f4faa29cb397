"""`workbench app`: serve the browser application."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli import app


@app.command("app")
def start_app(
    name: Annotated[
        str | None, typer.Argument(help="workbench (the default), profile, tune, review or search.")
    ] = None,
    file: Annotated[
        Path | None, typer.Argument(help="A table or a project to open, or a folder to work in.")
    ] = None,
    port: Annotated[
        int, typer.Option(min=1, max=65535, help="If it is taken, a nearby one is used.")
    ] = 8866,
    browser: Annotated[bool, typer.Option(help="Open the page in the default browser.")] = True,
    base_url: Annotated[str, typer.Option(help="The path prefix, behind a proxy.")] = "/",
    host_name: Annotated[str, typer.Option(help="The name of the proxy's site.")] = "localhost",
) -> None:
    """Open the workbench in the browser. With no file: the last one, or a sample."""
    from workbench.apps import launch

    launch.serve_notebook(
        *launch.resolve_app_arguments(name, file),
        port=port,
        browser=browser,
        base_url=base_url,
        host_name=host_name,
    )
