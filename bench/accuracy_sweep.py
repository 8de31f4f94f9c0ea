"""Every default forecaster on seeded synthetic series, beside the truth and the naive forecasts."""

import argparse

import numpy as np
from joblib import Parallel, delayed
from matplotlib.figure import Figure

import echocast as ec
from synthetic import FAMILIES, WILD, Outcome, case_of, outcome_of

# Each model, and one in how many series it gets. The strides share no factor with the turns that
# families and events take.
MODELS = {
    "AutoForecaster": (ec.AutoForecaster(n_jobs=1), 1),
    "DirectForecaster": (ec.DirectForecaster(24, n_jobs=1), 3),
    "ESN": (ec.ESN(n_jobs=1), 11),
    "NGRC": (ec.NGRC(n_jobs=1), 3),
    "LRNN": (ec.LRNN(), 7),
}
WORST = 20


def worst_of(outcomes: list[Outcome]) -> list[Outcome]:
    return sorted(outcomes, key=lambda each: -max(each.error, 3 * each.reach))[:WORST]


def draw(outcomes: list[Outcome], path: str) -> None:
    figure = Figure(figsize=(18, 11), layout="constrained")
    for pane, each in zip(figure.subplots(5, 4).flat, outcomes, strict=False):
        past, ahead = each.case.past[-100:], np.arange(len(each.case.future))
        pane.plot(np.arange(-len(past), 0), past, "0.3", ahead, each.case.future, "C1", lw=1)
        pane.plot(ahead, each.lines["forecast"], "C0")
        if len(each.lines) > 1:
            pane.fill_between(
                ahead, *(each.lines[f"forecast-{s}-95"] for s in ("lo", "hi")), alpha=0.2
            )
        pane.set_title(str(each.case), size=10)
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="not used: every series is synthetic")
    parser.add_argument("--series", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0, help="of the first series")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--plot", metavar="PREFIX", help="draw each model's worst cases")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()

    heading = ["Model", "Series", "Wild", "Furthest", "MAE / naive", *FAMILIES]
    rows, notes = [heading, ["---"] * len(heading)], []
    for name in options.models:
        model, stride = MODELS[name]
        seeds = range(options.seed, options.seed + options.series, stride)
        results = Parallel(options.jobs)(delayed(outcome_of)(model, case_of(i)) for i in seeds)
        outcomes = [each for each in results if each]
        reach, errors = np.array([(each.reach, each.error) for each in outcomes]).T
        coverage = [
            np.nanmean([each.coverage for each in outcomes if each.case.family == family])
            for family in FAMILIES
        ]
        scores = [f"{len(outcomes):,}", (reach > WILD).sum(), f"{reach.max():.1f}"]
        scores += [f"{np.exp(np.log(errors).mean()):.2f}", *(f"{x:.0%}" for x in coverage)]
        rows.append([name, *map(str, scores)])
        notes.append(f"\nThe worst of {name}, with MAE / naive and ranges outside the data:")
        notes += [f"  {o.case}: {o.error:.1f}, {o.reach:.1f}" for o in worst_of(outcomes)]
        if options.plot:
            draw(worst_of(outcomes), f"{options.plot}{name}.png")
    print("\n".join([*(f"| {' | '.join(row)} |" for row in rows), *notes]))


if __name__ == "__main__":
    main()
