"""Keeps BLAS on one thread in work that mixes many small products with our own kernels.

After each product, the idle threads of NumPy's BLAS and of SciPy's spin for a while. They take the
cores from each other and from the kernels, which can double the time of a fit.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

_lock = Lock()
_users: list[Any] = []
"""The limit is the whole process's, so the first thread in sets it and the last one out ends it."""


@contextmanager
def serial_blas() -> Iterator[None]:
    """Also a decorator."""
    with _lock:
        _users.append(_users[0] if _users else _libraries().limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            limit = _users.pop()
            if not _users:
                limit.restore_original_limits()


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401 (only a library that is loaded can be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


# A child must not inherit the lock while another thread holds it.
os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)
