"""`ESNClassifier()` on the test splits of public sets. With --peers, MiniRocket too."""

import sys

import numpy as np

import echocast as ec
from labelled_sequences import DESIGNED_ON, UNSEEN, load, minirocket

SEEDS = 10


def report(name: str, peers: bool) -> None:
    (train, labels), (test, truth) = load(name, "TRAIN"), load(name, "TEST")
    accuracies, confidences = [], []
    for seed in range(SEEDS):
        model = ec.ESNClassifier(random_state=seed).fit(train, labels)
        chances = model.predict_proba(test)
        accuracies.append(100 * np.mean(model.classes_[chances.argmax(axis=1)] == truth))
        confidences.append(100 * chances.max(axis=1).mean())
    cells = [
        name,
        f"{accuracies[0]:.1f}",
        f"{np.mean(accuracies):.1f} ({min(accuracies):.1f} to {max(accuracies):.1f})",
        f"{np.mean(confidences):.1f}",
    ]
    if peers:
        cells.append(f"{100 * np.mean(minirocket(train, labels, test)() == truth):.1f}")
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    peers = ["MiniRocket"] if "--peers" in sys.argv else []
    titles = ["Set", "Default seed", f"{SEEDS} seeds", "Confidence", *peers]
    print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
    for name in DESIGNED_ON + UNSEEN:
        report(name, bool(peers))
