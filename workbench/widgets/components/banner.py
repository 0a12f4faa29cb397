"""The header of a panel, and the event handlers whose errors its banner displays."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar

import anywidget
import ipywidgets as w
import traitlets as t

from workbench.utils.errors import WorkbenchError
from workbench.widgets.components import assets
from workbench.widgets.components.diagnostics import (
    RemedyButtons,
    RemedyControls,
    format_diagnostic,
    list_remedies,
)
from workbench.widgets.components.markup import Tone
from workbench.workspace.jobs import UI_LOCK


class PanelHeader(anywidget.AnyWidget):
    """The title, banner and progress bar. It also loads the stylesheet and saves downloads."""

    _esm = assets.read_script("header")
    _css = assets.read_stylesheet()

    title = t.Unicode().tag(sync=True)
    subtitle = t.Unicode().tag(sync=True)
    has_code = t.Bool().tag(sync=True)
    banner = t.Dict().tag(sync=True)
    progress = t.Dict().tag(sync=True)


class BannerBox(w.Box):
    """The base class of `Panel`: content below a `header` whose banner offers remedies."""

    remedy_controls: ClassVar[RemedyControls] = {}

    def __init__(self, header: PanelHeader) -> None:
        super().__init__()
        self.header = header
        self._events_suppressed = False
        self._remedy_buttons: dict[str, RemedyButtons] = {}
        self._banner_actions: dict[str, Callable[[], object]] = {}

    @property
    def error(self) -> str:
        """The text of the error banner; empty when there is none."""
        banner = self.header.banner
        return banner["text"] if banner.get("tone") == "bad" else ""

    def show(self, *children: w.Widget) -> None:
        """Replace the content below the header.

        Parameters
        ----------
        *children : Widget
            The new content.
        """
        self.children = [self.header, *children]

    def show_message(
        self,
        text: str = "",
        tone: Tone = "info",
        actions: Mapping[str, Callable[[], object]] | None = None,
    ) -> None:
        """Display a banner until the next user action.

        Parameters
        ----------
        text : str
            The message. An empty string removes the banner.
        tone : {"plain", "info", "good", "warn", "bad"}
            The colour of the banner.
        actions : mapping, optional
            The handler of each button in the banner, by label.
        """
        self._banner_actions = dict(actions or {})
        buttons = {"actions": list(actions)} if actions else {}
        self.header.banner = {"text": text, "tone": tone, **buttons} if text else {}

    def offer_remedy(self, option: str, buttons: RemedyButtons) -> None:
        """Register the banner buttons for the diagnostics whose remedy sets an option.

        Parameters
        ----------
        option : str
            The `Remedy.option`.
        buttons : mapping
            The handler of each button, by label. It is called with the `Remedy`.
        """
        self._remedy_buttons[option] = buttons

    def show_diagnostics(self, sources: Iterable[object], tone: Tone = "warn") -> None:
        """Display diagnostics in the banner, with the buttons of their remedies.

        Parameters
        ----------
        sources : iterable of Diagnostic, exception, warning or str
            The diagnostics, or objects that hold one.
        tone : {"plain", "info", "good", "warn", "bad"}
            The colour of the banner.
        """
        sources = list(sources)
        actions = {
            label: partial(handler, remedy)
            for remedy in list_remedies(sources)
            for label, handler in self._remedy_buttons.get(remedy.option, {}).items()
        }
        self.show_message(" ".join(map(self.format_diagnostic, sources)), tone, actions)

    def run_banner_action(self, label: str) -> None:
        """Call the handler of a banner button, unless the banner has been replaced.

        Parameters
        ----------
        label : str
            The label of the button.
        """
        if action := self._banner_actions.get(label):
            self.wrap_handler(action)()

    def format_diagnostic(self, source: object) -> str:
        """Word a diagnostic for this panel.

        Parameters
        ----------
        source : Diagnostic, exception, warning or str
            The diagnostic, or an object that holds one.

        Returns
        -------
        str
            The message, with a remedy that names a control of this panel.
        """
        return format_diagnostic(source, self.remedy_controls)

    def show_error(self, error: Exception) -> None:
        """Display an exception in the banner.

        Parameters
        ----------
        error : Exception
            Its traceback is logged unless it is a `WorkbenchError` or an `OSError`.
        """
        if isinstance(error, WorkbenchError | OSError):
            self.show_diagnostics([error], "bad")
        else:
            logging.getLogger("workbench").error("A widget failed.", exc_info=error)
            self.show_message(f"Something went wrong: {type(error).__name__}: {error}", "bad")

    def wrap_handler(self, handler: Callable[..., object]) -> Callable[..., None]:
        """Wrap an event handler so that it clears the banner and displays any exception there.

        Parameters
        ----------
        handler : callable
            Called under the UI lock, unless events are suppressed.

        Returns
        -------
        callable
            The wrapped handler.
        """

        def call_handler(*arguments: Any) -> None:
            with UI_LOCK:
                if not self._events_suppressed:
                    self.show_message()
                    self._call_with_error_handling(handler, *arguments)

        return call_handler

    def on(self, control: t.HasTraits, handler: Callable[[], object], trait: str = "value") -> None:
        """Register an event handler, wrapped by `wrap_handler`.

        Parameters
        ----------
        control : HasTraits
            A button, whose clicks are observed, or a widget, whose `trait` is observed.
        handler : callable
            Called without arguments.
        trait : str
            The name of the trait to observe.
        """
        action = self.wrap_handler(handler)
        if isinstance(control, w.Button):
            # The browser may send a second click before it learns that the button is disabled.
            control.on_click(lambda button: button.disabled or action())
        else:
            control.observe(lambda _: action(), trait)

    @contextmanager
    def suppress_events(self) -> Iterator[None]:
        """Return a context in which changes to controls do not call this panel's handlers."""
        with UI_LOCK:
            was_suppressed, self._events_suppressed = self._events_suppressed, True
            try:
                yield
            finally:
                self._events_suppressed = was_suppressed

    def _call_with_error_handling(self, handler: Callable[..., object], *arguments: Any) -> None:
        try:
            handler(*arguments)
        except Exception as error:
            self.show_error(error)
