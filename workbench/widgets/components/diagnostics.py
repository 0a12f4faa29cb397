"""Screen text for diagnostics: a remedy names a control, never a Python argument."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial

from workbench.utils.diagnostics import Diagnostic, Remedy

# An error about an argument starts with its name, which means nothing on a screen.
_ARGUMENT_PREFIX = re.compile(r"^(?:id|columns|comparisons|directive|fields|fixes|rules): (.)")

# Maps an option of the Python API to a phrase that names its control, such as "in the Sheet menu".
type RemedyControls = Mapping[str, str]
# Maps the label of a banner button to the handler that applies a remedy, or opens its control.
type RemedyButtons = Mapping[str, Callable[[Remedy], object]]


def format_screen_remedy(remedy: Remedy, controls: RemedyControls) -> str:
    """Return the action of `remedy`, followed by its control if `controls` has one."""
    control = controls.get(remedy.option)
    return f"{remedy.action} ({control})." if control else f"{remedy.action}."


def list_remedies(sources: Iterable[object]) -> list[Remedy]:
    """Return the remedies of `sources`, which are as for `format_diagnostic`."""
    diagnostics = (getattr(source, "diagnostic", source) for source in sources)
    return [item.remedy for item in diagnostics if isinstance(item, Diagnostic) and item.remedy]


def format_diagnostic(source: object, controls: RemedyControls) -> str:
    """Return the screen text of a `Diagnostic`, or of an error, warning or note that holds one."""
    diagnostic = getattr(source, "diagnostic", source)
    if isinstance(diagnostic, Diagnostic):
        text = diagnostic.format(partial(format_screen_remedy, controls=controls))
        return _ARGUMENT_PREFIX.sub(lambda match: match[1].upper(), text)
    return str(source)
