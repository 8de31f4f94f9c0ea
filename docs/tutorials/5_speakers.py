"""
Classification and online learning
==================================

Who is speaking? This tutorial first trains `ESNClassifier` on a set of labelled recordings. Then it
starts again with none, and lets an `ESN` learn from each recording as it arrives.

The data are real: Japanese Vowels, by Kudo, Toyama and Shimbo (1999), from the UCI archive. Nine
men each say the vowels "ae" many times. A recording has 7 to 29 rows of 12 coefficients that
describe its spectrum. `pip install sktime` brings them.
"""

# %%
# Load the recordings
# -------------------
# The classifier takes a list of sequences, each of shape (rows, channels). Their lengths may
# differ.

import matplotlib.pyplot as plt
import numpy as np
from sklearn.metrics import ConfusionMatrixDisplay
from sktime.datasets import load_japanese_vowels

import echocast as ec

train, train_labels = load_japanese_vowels("train", return_type="df-list")
test, test_labels = load_japanese_vowels("test", return_type="df-list")
print(f"{len(train)} recordings to train on and {len(test)} to test")

figure, axes = plt.subplots(1, 3, figsize=(9, 3), sharex=True, sharey=True, layout="constrained")
for ax, index in zip(axes, [0, 30, 60], strict=True):
    ax.plot(train[index].to_numpy(), linewidth=1)
    ax.set(title=f"speaker {train_labels[index]}", xlabel="row")
axes[0].set_ylabel("the 12 coefficients")

# %%
# Classify them
# -------------
# `ESNClassifier` works like any classifier of scikit-learn. The baseline always names the speaker
# who is commonest among the test recordings, which is the best that a constant guess can do.

classifier = ec.ESNClassifier().fit(train, train_labels)
accuracy = classifier.score(test, test_labels)
baseline = np.unique(test_labels, return_counts=True)[1].max() / len(test)
print(f"ESNClassifier:     {accuracy:.1%} right")
print(f"Commonest speaker: {baseline:.1%} right")

figure, ax = plt.subplots(figsize=(5, 4.5), layout="constrained")
predicted = classifier.predict(test)
ConfusionMatrixDisplay.from_predictions(test_labels, predicted, ax=ax, cmap="Blues", colorbar=False)
ax.set(xlabel="predicted speaker", ylabel="true speaker")

# %%
# Learn online
# ------------
# Now suppose that the recordings arrive one by one, and you learn who spoke only after you have
# guessed. `ESNClassifier` needs all its examples at once, but `ESN.learn_online` takes them as they
# come, and needs no `fit` first.
#
# An `ESN` predicts numbers, so give it nine targets for each row: 1 for the speaker and 0 for the
# others. Its guess is the speaker whose output is highest over the recording.
#
# `learn_online` also returns predictions, each made before learning from that row. They would
# flatter the model here, as the earlier rows of a recording give its label away. So guess with
# `predict`, and learn afterwards. `predict` solves for the readout again after each lesson, which
# is why this model has 200 units and not the default 500.

recordings = [frame.to_numpy() for frame in test]
speakers = test_labels.astype(int) - 1
order = np.random.default_rng(0).permutation(len(recordings))
START = 20  # recordings to learn from before the first guess

learner = ec.ESN(200)
right = []
for count, index in enumerate(order):
    rows, speaker = recordings[index], speakers[index]
    if count >= START:
        right.append(learner.predict(rows).mean(axis=0).argmax() == speaker)
    learner.learn_online(rows, np.tile(np.eye(9)[speaker], (len(rows), 1)))

# %%
# For comparison, train the classifier on those first recordings, and never again.

first, later = order[:START], order[START:]
frozen = ec.ESNClassifier().fit([recordings[i] for i in first], speakers[first])
frozen_right = frozen.predict([recordings[i] for i in later]) == speakers[later]
print(f"Learning online: {np.mean(right[-100:]):.0%} of the last 100 right")
print(f"Trained once:    {np.mean(frozen_right[-100:]):.0%} of the last 100 right")

figure, ax = plt.subplots(figsize=(9, 3.5), layout="constrained")
seen = np.arange(START + 40, len(order) + 1)
for label, hits in [("learning online", right), (f"trained once, on {START}", frozen_right)]:
    ax.plot(seen, 100 * np.convolve(hits, np.ones(40) / 40, "valid"), label=label)
ax.axhline(100 * baseline, color="black", linewidth=1, linestyle=":", label="commonest speaker")
ax.set(xlabel="recordings so far", ylabel="% right of the last 40", ylim=(0, 103))
figure.legend(loc="outside lower center", ncols=3, frameon=False)

plt.show()

# %%
# Read on in :doc:`/classifier` and :doc:`/streaming`.
