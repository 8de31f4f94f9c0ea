"""Times the measures beside SciPy, scikit-learn, nolds, neurokit2 and antropy.

An argument picks the jobs whose names contain it: `entropy` runs those beside antropy alone.

nolds and neurokit2 need time and memory of order n^2 for neighbours and pairs, so they sit out the
larger of those jobs. No peer gives a verdict, so the Rosenstein jobs do not read echocast's.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module

import numpy as np

from echocast import datasets
from harness import Contestant, Job, main

DIM, LAG, THEILER, HORIZON = 5, 6, 50, 100


def lorenz(rows: int, dt: float = 0.01) -> np.ndarray:
    return datasets.lorenz63(rows, dt)[:, 0].copy()


def noise(rows: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(rows)


def delay_vectors(x: np.ndarray) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(x, (DIM - 1) * LAG + 1)[:, ::LAG].copy()


def calling(path: str, make: Callable[[], np.ndarray], **options: object) -> Contestant:
    """The function at a dotted path, called on the data from `make`."""

    def prepare() -> Callable[[], object]:
        warnings.simplefilter("ignore")
        module, _, name = path.rpartition(".")
        return partial(getattr(import_module(module), name), make(), **options)

    return prepare


def correlation_sums(size: int) -> Job:
    radii = np.geomspace(0.1, 30, 24)

    def points() -> np.ndarray:
        return delay_vectors(lorenz(size + (DIM - 1) * LAG))

    def scipy() -> Callable[[], object]:
        from scipy.spatial import cKDTree

        data = points()
        return lambda: (tree := cKDTree(data)).count_neighbors(tree, radii, cumulative=False)

    def sklearn() -> Callable[[], object]:
        from sklearn.neighbors import KDTree

        data = points()
        return lambda: KDTree(data).two_point_correlation(data, radii, dualtree=True)

    return Job(
        f"correlation sum, {size:,} points in 5-D, 24 radii",
        calling("echocast.measures.correlation_sum", points, radii=radii),
        {"SciPy": scipy, "scikit-learn": sklearn},
    )


def rosenstein(rows: int) -> Job:
    theiler, horizon = min(THEILER, rows // 20), min(HORIZON, rows // 10)
    series = partial(lorenz, rows, 0.01 if rows > 1000 else 0.05)

    def scipy() -> Callable[[], object]:
        from scipy.spatial import cKDTree

        def run(x: np.ndarray) -> float:
            points = delay_vectors(x)
            tree, times = cKDTree(points[:-horizon]), np.arange(len(points) - horizon)
            # Few points need more than a handful of candidates to get out of the window.
            nearest, waiting, count = np.zeros_like(times), times, 4
            while len(waiting):
                candidates = tree.query(points[waiting], count, workers=-1)[1]
                outside = np.abs(candidates - waiting[:, None]) > theiler
                nearest[waiting] = candidates[np.arange(len(waiting)), outside.argmax(axis=1)]
                waiting, count = waiting[~outside.any(axis=1)], 4 * count
            curve = []
            for step in range(horizon + 1):
                gaps = points[step : step + len(times)] - points.take(nearest + step, axis=0)
                curve.append(np.log(np.einsum("ij,ij->i", gaps, gaps)).mean() / 2)
            return np.polyfit(np.arange(horizon + 1), curve, 1)[0]

        return partial(run, series())

    peers = {"cKDTree and NumPy": scipy}
    if rows <= 2000:
        theirs = {"emb_dim": DIM, "lag": LAG, "min_tsep": theiler, "trajectory_len": horizon}
        peers["nolds"] = calling("nolds.lyap_r", series, fit="poly", **theirs)
    settings = {"dim": DIM, "lag": LAG, "theiler": theiler, "horizon": horizon}
    ours = calling("echocast.measures.lyapunov_exponent", series, method="rosenstein", **settings)
    return Job(f"Rosenstein, {rows:,} points", ours, peers)


def entropies(rows: int) -> Iterator[Job]:
    """antropy compiles its kernel on import, which is not timed."""
    for name, make in {"noise": partial(noise, rows), "Lorenz": partial(lorenz, rows)}.items():
        yield Job(
            f"sample entropy, {rows:,} points of {name}",
            calling("echocast.measures.sample_entropy", make),
            {"antropy": calling("antropy.sample_entropy", make)},
        )
        for dim in (3, 4, 6):
            yield Job(
                f"permutation entropy of order {dim}, {rows:,} points of {name}",
                calling("echocast.measures.permutation_entropy", make, dim=dim),
                {"antropy": calling("antropy.perm_entropy", make, order=dim)},
            )


def jobs() -> Iterator[Job]:
    yield from entropies(200)
    yield from entropies(100_000)
    yield from map(correlation_sums, (200, 3000, 30_000))
    yield from map(rosenstein, (200, 2000, 20_000))
    for rows in (200, 2000, 20_000):
        series = partial(lorenz, rows, 0.05)
        peers = {
            "nolds": calling("nolds.corr_dim", series, emb_dim=DIM, lag=LAG, fit="poly"),
            "neurokit2": calling("neurokit2.fractal_correlation", series, dimension=DIM, delay=LAG),
        }
        ours = calling("echocast.measures.correlation_dimension", series, dim=DIM, lag=LAG)
        yield Job(f"correlation dimension, {rows:,} points", ours, peers if rows <= 2000 else {})
        yield Job(
            f"embedding dimension, {rows:,} points",
            calling("echocast.measures.embedding_dimension", series, lag=4, max_dim=4),
            {
                "neurokit2": calling(
                    "neurokit2.complexity_dimension", series, delay=4, dimension_max=4, method="fnn"
                )
            },
        )
    for rows in (200, 10_000, 100_000):
        series = partial(noise, rows)
        for method, nolds, neurokit2 in [
            ("dfa", {"overlap": False, "fit_exp": "poly"}, "fractal_dfa"),
            ("rs", {"fit": "poly"}, "fractal_hurst"),
        ]:
            sizes = np.unique(np.geomspace(8, max(16, rows // 8), 16).round().astype(int))
            name = "nolds.dfa" if method == "dfa" else "nolds.hurst_rs"
            overlap = {"overlap": False} if method == "dfa" else {}
            yield Job(
                f"Hurst by {method}, {rows:,} points",
                calling("echocast.measures.hurst_exponent", series, method=method),
                {
                    "nolds": calling(name, series, nvals=sizes, **nolds),
                    "neurokit2": calling(f"neurokit2.{neurokit2}", series, scale=sizes, **overlap),
                },
            )
    for rows in (200, 10_000, 100_000, 1_000_000):
        for name, make in {
            "Lorenz": partial(lorenz, rows, 0.05),
            "noise": partial(noise, rows),
        }.items():
            ours = calling("echocast.measures.predictability", make)
            yield Job(f"predictability, {rows:,} points of {name}", ours, {})


if __name__ == "__main__":
    main(jobs())
