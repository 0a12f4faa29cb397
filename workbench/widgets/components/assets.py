"""Static JavaScript and CSS, and the chart library that each page requests once."""

import os
from functools import cache
from importlib.metadata import version
from pathlib import Path

STATIC_DIRECTORY = Path(__file__).parents[1] / "static"


def read_script(name: str) -> str:
    """Return the source of `name`.js, preceded by the helpers of shared.js."""
    return _read_static_file("shared.js") + _read_static_file(f"{name}.js")


def read_stylesheet() -> str:
    """Return all CSS files concatenated, starting with theme.css."""
    names = sorted(path.name for path in STATIC_DIRECTORY.glob("*.css") if path.name != "theme.css")
    return "\n".join(map(_read_static_file, ["theme.css", *names]))


def _read_static_file(name: str) -> str:
    return (STATIC_DIRECTORY / name).read_text(encoding="utf-8")


@cache
def load_chart_library() -> bytes:
    """Return Vega, Vega-Lite and vega-embed as one module, bundled offline and cached on disk."""
    from platformdirs import user_cache_path

    cache_path = user_cache_path("workbench") / f"vega-{version('vl-convert-python')}.js"
    if cache_path.is_file():
        return cache_path.read_bytes()
    import vl_convert

    library = vl_convert.javascript_bundle("export {vegaEmbed}").encode()
    try:
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = cache_path.with_suffix(f".{os.getpid()}")
        temporary_path.write_bytes(library)
        temporary_path.replace(cache_path)
    except OSError:
        pass  # Without a writable cache directory, the next kernel rebuilds the bundle.
    return library
