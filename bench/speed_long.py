"""Time and memory on long series, the time to stop, and the gain from a second Dask worker."""

import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import echocast as ec
from harness import best_time


def own_memory() -> float:
    """Anonymous resident megabytes, which leaves out the pages of a mapped file."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("RssAnon")) / 1024


def measure(name: str, rows: int, call: Callable[[], object], repeat: bool = False) -> None:
    samples, done = [own_memory()], threading.Event()

    def watch() -> None:
        while not done.wait(0.02):
            samples.append(own_memory())

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.perf_counter()
    call()
    seconds = time.perf_counter() - start
    done.set()
    watcher.join()
    seconds = best_time(call) if repeat else seconds
    print(
        f"| {name} | {seconds:.2f} s | {rows / seconds / 1e6:.2f} M | "
        f"{max(samples) - samples[0]:.0f} MB | {max(samples):.0f} MB |",
        flush=True,
    )


def model(units: int, ridge: float | str = 1e-3) -> ec.ESN:
    return ec.ESN(units, 0.9, 0.1, 0.5, 0.5, ridge, progress=False)


def one_machine(path: Path) -> None:
    million = ec.datasets.lorenz63(10**6)
    disk = np.lib.format.open_memmap(path, "w+", np.float64, (10**8, 3))
    disk.reshape(100, -1, 3)[:] = million
    disk.flush()
    disk = np.load(path, mmap_mode="r")
    model(100).fit(million[:1000])
    print("| Fit | Time | Rows a second | Added memory | Whole process |\n|---|---|---|---|---|")
    measure("10^6 rows, 100 units", 10**6, lambda: model(100).fit(million), repeat=True)
    measure("10^8 rows on disk, 100 units", 10**8, lambda: model(100).fit(disk))
    measure("10^7 rows, 200 units", 10**7, lambda: model(200).fit(disk[: 10**7]))
    measure("10^6 rows, 100 units, QR", 10**6, lambda: model(100, 1e-14).fit(million), True)
    measure(
        "10^6 rows, 100 units, automatic ridge",
        10**6,
        lambda: model(100, "auto").fit(million),
        True,
    )

    sent = []
    signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs start without it
    threading.Timer(
        3, lambda: (sent.append(time.perf_counter()), os.kill(os.getpid(), signal.SIGINT))
    ).start()
    try:
        model(1000).fit(disk)
    except KeyboardInterrupt:
        print(f"\nCtrl-C stopped a fit of 1,000 units after {time.perf_counter() - sent[0]:.3f} s")


def cluster(path: Path) -> None:
    import dask.array as da
    from distributed import Client, LocalCluster

    def read(block_id: tuple[int, int]) -> np.ndarray:
        return np.array(np.load(path, mmap_mode="r")[block_id[0] * 500_000 :][:500_000])

    rows = da.map_blocks(read, chunks=((500_000,) * 40, (3,)), meta=np.empty((0, 3)))
    times = []
    for workers in (1, 2):
        with (
            LocalCluster(
                n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            ) as local,
            Client(local),
        ):
            model(100).fit(rows[: 2 * 10**6])  # the workers import echocast
            times.append(best_time(lambda: model(100).fit(rows)))
    print(
        f"\nDask, 2 x 10^7 rows: one worker {times[0]:.1f} s, two {times[1]:.1f} s, "
        f"{times[0] / times[1]:.2f}x"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        one_machine(Path(folder, "rows.npy"))
        cluster(Path(folder, "rows.npy"))
