"""Times contestants on the same job, each in a process of its own, and prints the ratios."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from statistics import geometric_mean
from subprocess import PIPE

Contestant = Callable[[], Callable[[], object] | float]
"""Imports and prepares, untimed, and returns the call to time, or seconds that it took itself."""
BASELINES = {"float64", "NumPy", "cKDTree and NumPy", "pandas"}
"""Code of our own, or only a part of the job. It is shown, but stays out of the mean."""
_SPINNING = 0.1  # seconds for which a library's idle threads may keep a core busy


@dataclass
class Job:
    name: str
    ours: Contestant
    peers: dict[str, Contestant]


def best_time(call: Callable[[], object]) -> float:
    """The fastest of up to 500 runs in half a second; at least three unless they take over 5 s."""
    times: list[float] = []
    while sum(times) < 5 and (len(times) < 3 or (sum(times[1:]) < 0.5 and len(times) < 500)):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def main(jobs: Iterable[Job]) -> None:
    """Runs the jobs whose names contain the first argument, or all of them."""
    by_name = {job.name: job for job in jobs}
    arguments = sys.argv[1:]
    if arguments[:1] == ["--contestant"]:
        return _serve(by_name, arguments[1])

    from echocast import build_info

    narrower = build_info()["isa"] == "avx512" and "avx2" in build_info()["available"]
    heading = ["Job", "echocast", *["With AVX2"] * narrower, "Fastest other", "Ratio", "Others"]
    print(f"| {' | '.join(heading)} |\n" + "|---" * len(heading) + "|")
    ratios = []
    for job in by_name.values():
        if arguments and arguments[0] not in job.name:
            continue
        ours = [_time(job, "echocast", isa) for isa in ["", *["avx2"] * narrower]]
        others = sorted((_time(job, name), name) for name in job.peers)
        ratios += [seconds / ours[0] for seconds, name in others if name not in BASELINES][:1]
        best, *rest = [f"{name} {duration(seconds)}" for seconds, name in others] or [""]
        ratio = f"{others[0][0] / ours[0]:.1f}x" if others else ""
        cells = [job.name, *map(duration, ours), best, ratio, ", ".join(rest)]
        print(f"| {' | '.join(cells)} |", flush=True)
    if ratios:
        mean = geometric_mean(ratios)
        print(f"\nGeometric mean of {len(ratios)} ratios against third parties: {mean:.1f}x")


def _time(job: Job, contestant: str, isa: str = "") -> float:
    process = _process_of(contestant, isa)
    print(job.name, file=process.stdin, flush=True)
    if not (answer := process.stdout.readline()):
        sys.exit(f"{contestant} failed on {job.name}")
    return float(answer)


@cache
def _process_of(contestant: str, isa: str) -> subprocess.Popen[str]:
    """It stays for the contestant's later jobs, as imports take longer than most of them."""
    command = [sys.executable, "-W", "ignore", sys.argv[0], "--contestant", contestant]
    environment = os.environ | ({"ECHOCAST_ISA": isa} if isa else {})
    return subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True, env=environment)


def _serve(jobs: dict[str, Job], contestant: str) -> None:
    """Answers each job's name on standard input with its time."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # some libraries print as they work
    for line in sys.stdin:
        job = jobs[line.rstrip("\n")]
        prepared = {"echocast": job.ours, **job.peers}[contestant]()
        seconds = best_time(prepared) if callable(prepared) else prepared
        time.sleep(_SPINNING)
        print(seconds, file=answers, flush=True)


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"
