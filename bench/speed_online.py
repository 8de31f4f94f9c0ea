"""Predict, then learn, for each row: `learn_online` against rclib's recursive least squares."""

from collections.abc import Callable
from functools import partial

import echocast as ec
from harness import Job, main

ROWS, RIDGE, FORGETTING = 2000, 1e-3, 0.999
SERIES = ec.datasets.lorenz63(ROWS + 1)
SERIES = (SERIES - SERIES.mean(axis=0)) / SERIES.std(axis=0)


def ours(units: int, length: int) -> Callable[[], object]:
    model = ec.ESN(units, ridge_alpha=RIDGE, washout=100, random_state=0).fit(SERIES)
    calls = [SERIES[at : at + length] for at in range(0, ROWS, length)]
    return lambda: [model.learn_online(rows, None, FORGETTING) for rows in calls]


def rclib(units: int) -> Callable[[], object]:
    from rclib import ESN, readouts, reservoirs

    model = ESN()
    model.add_reservoir(reservoirs.RandomSparse(units, 0.9, 10 / units, 1, 0.5, include_bias=True))
    model.set_readout(readouts.Rls(FORGETTING, RIDGE, include_bias=True))
    model.partial_fit(SERIES[:1], SERIES[1:2])
    pairs = [(SERIES[at : at + 1], SERIES[at + 1 : at + 2]) for at in range(ROWS)]
    # With None, it learns from the state that the prediction left.
    return lambda: [(model.predict_online(x), model.partial_fit(None, y)) for x, y in pairs]


if __name__ == "__main__":
    main(
        Job(
            f"Learn {ROWS:,} rows online, {units} units, {how}",
            partial(ours, units, length),
            {"rclib": partial(rclib, units)},
        )
        for units in (100, 500)
        for how, length in [("in one call", ROWS), ("a call for each", 1)]
    )
