"""Decorators that compile kernels lazily, cache them on disk and release the GIL.

Only this module, `simd` and `prefetch` use Numba internals; pyproject.toml bounds the version.
"""

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from inspect import ismodule
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache

from workbench.utils.progress import COMPILING_STAGE, report_progress

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def _compute_source_digest(module_name: str) -> str:
    """Hash the source of `module_name` and of the kernel modules it imports, transitively."""
    module = sys.modules[module_name]
    source = Path(str(module.__file__)).read_bytes()
    # Imports are read from the source because a constant does not record its defining module.
    imported = {name.decode() for name in re.findall(rb"^from (\S+) import", source, re.MULTILINE)}
    imported |= {value.__name__ for value in vars(module).values() if ismodule(value)}
    dependencies = {name for name in imported if name.startswith(f"{__package__}.")}
    digest = hashlib.sha256(source)
    for dependency in sorted(dependencies - {module_name}):
        if not hasattr(sys.modules[dependency], "__path__"):  # Packages define no kernels.
            digest.update(_compute_source_digest(dependency).encode())
    return digest.hexdigest()[:8]


class _CompilationListener(event.Listener):
    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith("workbench."):
            report_progress(COMPILING_STAGE)

    def on_end(self, event: Any) -> None:
        """Ignore the event; the base class requires this method."""


event.register("numba:compile", _CompilationListener())


class _KernelCache(FunctionCache):
    """Numba's disk cache, in which a failure to read or write an entry is a cache miss."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return self._load_entry(sig, target_context)
        except Exception:  # Unpickling a corrupt file can raise any exception type.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().save_overload(sig, data)

    def _load_entry(self, sig: Any, target_context: Any) -> Any:
        return super().load_overload(sig, target_context)


class _NoAllocationCache(_KernelCache):
    def _load_entry(self, sig: Any, target_context: Any) -> Any:
        """Skip initialising the compiler, which doubles the time of a small job.

        A kernel without allocation links to none of it.
        """
        return self._load_overload(sig, target_context)


def _compile_cached(
    function: Callable[..., Any], cache_class: type[FunctionCache], **options: Any
) -> Any:
    # Numba's cache only watches the function's own file, and is keyed by its qualified name.
    function.__qualname__ += f"_{_compute_source_digest(function.__module__)}"
    compiled = njit(**options, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No cache directory is writable.
        compiled._cache = cache_class(function)
    return compiled


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` as a kernel callable from Python and from other kernels."""
    return _compile_cached(function, _KernelCache)


def jit_no_allocation(function: Callable[..., Any]) -> Any:
    """Compile `function`, which must not allocate, without reference counting.

    Counting references is an atomic operation for every array that is passed or sliced. In an
    inner loop on several threads that costs more than the work. The kernel takes scratch and
    output arrays as arguments and returns only scalars.
    """
    return _compile_cached(function, _NoAllocationCache, _nrt=False)


def jit_internal(function: Callable[..., Any]) -> Any:
    """Like `jit_no_allocation`, but omit the Python wrapper, which shortens compilation."""
    return njit(_nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function)


def jit_inline(function: Callable[..., Any]) -> Any:
    """Like `jit_internal`, but always inline, for calls where passing arrays dominates."""
    return njit(_nrt=False, no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
