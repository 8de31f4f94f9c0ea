"""What this process runs on: the build in use and the cores it may take."""

import os
from functools import cache
from numbers import Integral
from typing import Any

from . import __version__, _kernels


def build_info() -> dict[str, Any]:
    """The version of echocast, and the build that runs in this process.

    Returns
    -------
    dict
        `version`; `isa`, the instruction set in use; `available`, all those that are built and
        that this CPU runs; `threads`, the number for `n_jobs=None`; and the versions of the
        `compiler` and of `eigen`.

    Examples
    --------
    >>> import echocast as ec
    >>> info = ec.build_info()
    >>> info["version"] == ec.__version__, info["isa"] in info["available"]
    (True, True)
    """
    return {
        "version": __version__,
        "isa": _kernels.isa,
        "available": list(_kernels.available),
        "threads": thread_count(None),
        "compiler": _kernels.compiler,
        "eigen": _kernels.eigen,
    }


def thread_count(n_jobs: int | None) -> int:
    """Threads for `n_jobs`: None follows OMP_NUM_THREADS, and -1 is every usable core."""
    if n_jobs is None:
        return _kernels.default_threads(_usable_cores())
    if not isinstance(n_jobs, (int, Integral)) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a non-zero integer, got {n_jobs!r}")
    if n_jobs < 0:
        return max(1, _usable_cores() + 1 + int(n_jobs))
    return min(int(n_jobs), 1024)


@cache
def _usable_cores() -> int:
    """Follows affinity and container quotas. Cached, as reading them is slow."""
    from joblib import cpu_count

    return cpu_count()


os.register_at_fork(after_in_child=_usable_cores.cache_clear)
