"""Kernels in a process that is ending, or short of memory."""

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from echocast._blas import serial_blas

JOBS = {
    "short calls": "model.predict(x[:2000])",
    "a long call": "model.forecast(3_000_000)",
    "two threads": "ec.ESN(300, ridge_alpha=1e-6, n_jobs=2).fit(x)",
    "a measure": "ec.measures.correlation_sum(x, [0.1])",
    "a copied argument": "ec._kernels.long.weighted_gram(x.T, x[:, 0] ** 2)",
}


def test_the_threads_of_blas_come_back_after_overlapping_limits():
    def counts():
        return {own["num_threads"] for own in threadpool_info() if own["user_api"] == "blas"}

    first, second = serial_blas(), serial_blas()
    with serial_blas():  # loads the libraries
        pass
    with threadpool_limits(2):
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        assert 1 in counts()
        second.__exit__(None, None, None)
        assert counts() == {2}


@pytest.mark.parametrize("job", JOBS)
def test_a_daemon_thread_may_be_in_a_kernel_at_exit(python, job):
    script = f"""
import sys, threading, time, echocast as ec
x = ec.datasets.lorenz63(100_000)
model = ec.ESN(200, ridge_alpha=1e-6).fit(x[:2000])
def work():
    while True:
        {JOBS[job]}
class Slow:  # so that the thread asks for the GIL during shutdown
    def __del__(self, sleep=time.sleep):
        sleep(0.2)
sys.slow = Slow()
thread = threading.Thread(target=work, daemon=True)
thread.start()
time.sleep(0.3)
print(thread.is_alive())"""
    assert python(script) == "True"


def test_a_failed_allocation_under_a_cap_on_memory_names_its_size(python):
    script = """
import resource, numpy as np, echocast as ec
x = ec.datasets.lorenz63(300)
model = ec.ESN(50, ridge_alpha=1e-6, n_jobs=1).fit(x)
lrnn, before = ec.LRNN().fit(np.sin(np.arange(100))), model.forecast(3)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29,) * 2)
for job in [
    lambda: model.set_params(reservoir_size=16_000).fit(x),
    lambda: lrnn.forecast(10**8),
    lambda: ec.datasets.henon(10**8),
    lambda: ec._kernels.long.moving_mean(np.broadcast_to(1.0, 2**27), 2),
]:
    try:
        job()
    except MemoryError as error:
        print(error)
assert np.array_equal(model.forecast(3), before)"""
    esn, lrnn, henon, copy = python(script).splitlines()
    assert "2.05 GB" in esn and "0.8 GB" in lrnn and "1.6 GB" in henon and "1.00 GiB" in copy
