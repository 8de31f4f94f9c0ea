"""Times contestants on the same job, each in a process of its own, and prints the ratios."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import geometric_mean

Contestant = Callable[[], Callable[[], object]]
"""Imports and prepares, untimed, and returns the call to time."""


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
        job = by_name[arguments[1]]
        print(json.dumps(best_time({"echocast": job.ours, **job.peers}[arguments[2]]())))
        return

    from echocast import build_info

    narrower = build_info()["isa"] == "avx512" and "avx2" in build_info()["available"]
    print(
        "| Job | echocast | With AVX2 | Fastest peer | Ratio | Other peers |\n" + "|---" * 6 + "|"
    )
    ratios = []
    for job in by_name.values():
        if arguments and arguments[0] not in job.name:
            continue
        ours = _time_apart(job.name, "echocast")
        avx2 = duration(_time_apart(job.name, "echocast", ECHOCAST_ISA="avx2")) if narrower else ""
        peers = sorted((_time_apart(job.name, peer), peer) for peer in job.peers)
        best, *others = [f"{peer} {duration(seconds)}" for seconds, peer in peers] or [""]
        ratios += [seconds / ours for seconds, _ in peers[:1]]
        ratio = f"{ratios[-1]:.1f}x" if peers else ""
        cells = [job.name, duration(ours), avx2, best, ratio, ", ".join(others)]
        print(f"| {' | '.join(cells)} |", flush=True)
    if ratios:
        print(f"\nGeometric mean of {len(ratios)} ratios: {geometric_mean(ratios):.1f}x")


def _time_apart(job: str, contestant: str, **environment: str) -> float:
    command = [sys.executable, sys.argv[0], "--contestant", job, contestant]
    child = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if child.returncode:
        sys.exit(f"{contestant} failed on {job}:\n{child.stderr}")
    return float(child.stdout.splitlines()[-1])


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"
