"""Code fragments for "Copy as Python"."""

from collections.abc import Iterable, Iterator
from typing import Any


def generate_imports(values: Iterable[Any]) -> list[str]:
    """Return the imports that the `repr` of `values`, such as timestamps and decimals, needs."""
    return sorted(set(_iterate_imports(values)))


def format_python_string(text: str) -> str:
    """Return a readable Python literal for the multi-line `text`."""
    if '"""' in text or not text.replace("\n", "").isprintable():
        return repr(text)
    return f'r"""\n{text.strip()}\n"""'


def _iterate_imports(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        package = type(value).__module__.partition(".")[0]
        if isinstance(value, (tuple, list)):
            yield from _iterate_imports(value)
        elif package == "numpy":
            yield "import numpy as np"
        elif package in ("datetime", "zoneinfo"):
            yield f"import {package}"
            yield from _iterate_imports([getattr(value, "tzinfo", None)])
        elif package != "builtins":
            constructor = repr(value).partition("(")[0]
            yield from [f"from {package} import {constructor}"] * constructor.isidentifier()
