"""Time and added peak memory at a usual size and at ten times that, each in its own process."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import echocast as ec
from echocast._checks import Array
from harness import best_time, duration
from speed_auto import m3_monthly, one_series

Call = Callable[[], object]


def on_lorenz(call: Callable[[Array], object]) -> Callable[[int], Call]:
    return lambda rows: partial(call, ec.datasets.lorenz63(rows))


def on_x(call: Callable[[Array], object]) -> Callable[[int], Call]:
    return on_lorenz(lambda x: call(x[:, 0]))


def fitted(method: str) -> Callable[[int], Call]:
    def prepare(rows: int) -> Call:
        x = ec.datasets.lorenz63(5000 + rows)
        model = ec.ESN().fit(x[:5000])
        return partial(getattr(model, method), rows if method == "forecast" else x[5000:])

    return prepare


def auto(data: Callable[[int], object]) -> Callable[[int], Call]:
    return lambda size: partial(
        lambda frame: ec.AutoForecaster(12).fit(frame).forecast(18, level=[80]), data(size)
    )


JOBS: dict[str, tuple[int, Callable[[int], Call]]] = {
    "`ESN().fit`, rows": (20_000, on_lorenz(lambda x: ec.ESN().fit(x))),
    "`ESN.predict`, rows": (50_000, fitted("predict")),
    "`ESN.forecast`, steps": (10_000, fitted("forecast")),
    "`NGRC().fit`, rows": (100_000, on_lorenz(lambda x: ec.NGRC().fit(x))),
    "`EnhancedESN_FAN().fit`, rows": (100_000, on_lorenz(lambda x: ec.EnhancedESN_FAN().fit(x))),
    "`LRNN().fit`, rows": (20_000, on_x(lambda x: ec.LRNN().fit(x))),
    "`AutoForecaster` with intervals, rows": (5_000, auto(one_series)),
    "`AutoForecaster` with intervals, series": (1_000, auto(m3_monthly)),
    "`backtest` of `NGRC()`, rows": (20_000, on_lorenz(lambda x: ec.backtest(ec.NGRC(), x, 50))),
    "`lyapunov_exponent`, rows": (20_000, on_x(ec.measures.lyapunov_exponent)),
    "`correlation_dimension`, rows": (20_000, on_x(ec.measures.correlation_dimension)),
    "`hurst_exponent`, rows": (100_000, on_x(ec.measures.hurst_exponent)),
    "`predictability`, rows": (20_000, on_x(ec.measures.predictability)),
}


def megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def measure(name: str, factor: int) -> None:
    size, prepare = JOBS[name]
    prepare(300)()  # imports
    call = prepare(size * factor)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = megabytes("VmRSS")
    call()
    print(megabytes("VmHWM") - before, best_time(call))


def main() -> None:
    print("| Job | Size | Time | At 10x | Added memory | At 10x |\n" + "|---" * 6 + "|")
    for name, (size, _) in JOBS.items():
        runs = (subprocess.check_output([sys.executable, __file__, name, n]) for n in ("1", "10"))
        (memory, time), (more_memory, more_time) = (map(float, run.split()) for run in runs)
        times = f"{duration(time)} | {duration(more_time)}"
        print(
            f"| {name} | {size:,} | {times} | {memory:.0f} MB | {more_memory:.0f} MB |", flush=True
        )


if __name__ == "__main__":
    measure(sys.argv[1], int(sys.argv[2])) if sys.argv[1:] else main()
