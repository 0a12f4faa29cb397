"""Drive a `Workbench` as its page does."""

from workbench.widgets import Workbench
from workbench.workspace import jobs


def create_workbench(*source, **options):
    app = Workbench(*source, **options)
    jobs.wait()
    return app


def go_to_step(app, step):
    app.step_bar.value = step
    jobs.wait()
    assert not app.error and not app.panel.error
    return app.panel


def split_cluster(app, cluster=0):
    explorer = app.panel.explorer
    explorer.clusters.handle_message({"event": "select", "rows": [cluster]})
    explorer.members.handle_message({"event": "select", "rows": [0]})
    explorer.split_button.click()
