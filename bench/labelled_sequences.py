"""The classification sets in the wheels of aeon and sktime, and the classifiers to compare with."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import numpy as np

DESIGNED_ON = [
    "JapaneseVowels",
    "GunPoint",
    "OSULeaf",
    "ItalyPowerDemand",
    "ArrowHead",
    "ACSF1",
    "PLAID",
]
"""Their training splits helped to choose the defaults."""
UNSEEN = ["BasicMotions", "PickupGestureWiimoteZ", "Covid3Month_disc", "UnitTest"]
IN_SKTIME = {"PLAID", "OSULeaf", "ACSF1"}


def load(name: str, split: str) -> tuple[list[np.ndarray], np.ndarray]:
    """The (rows, channels) sequences and the labels of "TRAIN" or "TEST"."""
    from aeon.datasets import load_from_ts_file

    folder = files("sktime" if name in IN_SKTIME else "aeon") / "datasets" / "data" / name
    cases, labels = load_from_ts_file(str(folder / f"{name}_{split}.ts"))
    return [np.ascontiguousarray(case.T) for case in cases], labels


def minirocket(train: list[Any], labels: Any, test: list[Any], seed: int = 0) -> Callable[[], Any]:
    """A call that fits aeon's MiniRocket, on every core, and predicts.

    It needs one length, so shorter sequences are padded with zeros beforehand.
    """
    from aeon.classification.convolution_based import MiniRocketClassifier

    longest = max(map(len, train + test))
    known, new = (
        np.array([np.pad(own.T, [(0, 0), (0, longest - len(own))]) for own in sequences])
        for sequences in (train, test)
    )
    model = MiniRocketClassifier(n_jobs=-1, random_state=seed)
    return lambda: model.fit(known, labels).predict(new)


def tutorial(train: list[Any], labels: Any, test: list[Any], units: int = 500) -> Callable[[], Any]:
    """The same for reservoirpy's sequence-to-vector recipe: a ridge on the last state."""
    from reservoirpy.nodes import Reservoir, Ridge

    classes = np.unique(labels)
    targets = (labels[:, None] == classes).astype(float)

    def run() -> Any:
        reservoir = Reservoir(units, sr=0.9, lr=0.1, seed=0)

        def last_state(sequence: Any) -> Any:
            state = reservoir.run(sequence)[-1]
            reservoir.reset()
            return state

        readout = Ridge(ridge=1e-6).fit(np.array([last_state(own) for own in train]), targets)
        return classes[readout.run(np.array([last_state(own) for own in test])).argmax(axis=1)]

    return run
