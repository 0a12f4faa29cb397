"""`workbench lab`: start JupyterLab in workbench's environment."""

import typer

from workbench.cli import app


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(context: typer.Context) -> None:
    """Start JupyterLab here. Other arguments, such as --port or --no-browser, are passed on."""
    from workbench.apps import launch

    launch.launch_jupyterlab(context.args)
