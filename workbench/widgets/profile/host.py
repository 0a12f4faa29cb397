"""The interface that the profile views require of the panel that contains them."""

from typing import Any

import traitlets as t

from workbench.widgets.components.panel import Panel


class ProfileHost(Panel):
    """The abstract base class of `ProfileDashboard`, which documents the members."""

    attribute = t.Unicode(None, allow_none=True)

    def show_rows(self, attribute: str, **selector: Any) -> None:
        raise NotImplementedError

    def show_alert(self, number: int) -> None:
        raise NotImplementedError
