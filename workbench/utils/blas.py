"""Single-threaded linear algebra for small matrices."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_LOCK = Lock()
_LIMITS = ExitStack()
_USERS: list[None] = []
_get_controller = cache(ThreadpoolController)


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Run BLAS on one thread, whose workers would otherwise spin between small products.

    The limit applies to the whole process, so the last of several concurrent users removes it.
    """
    with _LOCK:
        if not _USERS:
            _LIMITS.enter_context(_get_controller().limit(limits=1, user_api="blas"))
        _USERS.append(None)
    try:
        yield
    finally:
        with _LOCK:
            _USERS.pop()
            if not _USERS:
                _LIMITS.close()
