import datetime
import enum
import pickle
import signal
import threading
import time
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import echocast as ec


def waves(count, seed=0, noise=0.3, rows=None):
    """Three classes by the period of the first channel. The second is noise."""
    random, labels, sequences = np.random.default_rng(seed), np.arange(count) % 3, []
    for label in labels:
        own = random.normal(0, noise, (rows or random.integers(30, 80), 2))
        own[:, 0] += np.sin(np.arange(len(own)) * (0.3, 0.5, 0.8)[label] + random.uniform(0, 7))
        sequences.append(own)
    return sequences, labels


X, Y = waves(45)
BATCH = np.array(waves(45, rows=40)[0])


def small(**arguments):
    return ec.ESNClassifier(**{"reservoir_size": 32} | arguments)


def chances(sequences, **arguments):
    return small(**arguments).fit(sequences, Y).predict_proba(sequences)


@parametrize_with_checks([ec.ESNClassifier(64)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_new_sequences_are_classed():
    assert ec.ESNClassifier().fit(X, Y).score(*waves(150, 1)) > 0.9


def test_faint_sequences_are_classed_beside_strong_ones():
    sequences, labels = waves(180, noise=0.05)
    sizes = 10 ** np.random.default_rng(0).uniform(-5, 0, 180)
    sequences = [own[:, 0] * size for own, size in zip(sequences, sizes, strict=True)]
    model = ec.ESNClassifier().fit(sequences[:90], labels[:90])
    assert model.score(sequences[90:], labels[90:]) > 0.9


def test_order_in_time_counts():
    ramps = np.linspace(0, 1, 30) + np.random.default_rng(0).normal(0, 0.2, (40, 30))
    ramps[1::2] = ramps[1::2, ::-1]
    assert small().fit(ramps[:10], [0, 1] * 5).score(ramps[10:], [0, 1] * 15) == 1


@pytest.mark.parametrize("counts", [(1, 1, 1), (1, 2, 5)])
def test_very_few_examples_beat_chance(counts):
    sequences, labels = waves(60, noise=0.02, rows=60)
    known = [label + 3 * i for label, count in enumerate(counts) for i in range(count)]
    model = ec.ESNClassifier().fit([sequences[i][:, 0] for i in known], labels[known])
    assert model.score([own[:, 0] for own in sequences], labels) > 0.6  # chance is 1/3


@pytest.mark.parametrize(("count", "tolerance"), [(120, 0.1), (2500, 0.04)])
def test_probabilities_are_calibrated(count, tolerance):
    model = small().fit(*waves(count, noise=1.2, rows=20))
    sequences, labels = waves(2000, 1, noise=1.2, rows=20)
    accuracy = model.score(sequences, labels)
    assert 0.45 < accuracy < 0.9
    assert model.predict_proba(sequences).max(axis=1).mean() == pytest.approx(
        accuracy, abs=tolerance
    )


def test_noise_gives_the_class_shares_times_their_weights():
    noise, labels = np.random.default_rng(0).normal(size=(2, 500, 20)), np.arange(500) % 10 == 0
    for weight, share in [(None, 0.1), ("balanced", 0.5), ({True: 3}, 0.25)]:
        found = small(class_weight=weight).fit(noise[0], labels).predict_proba(noise[1])[:, 1]
        assert found.mean() == pytest.approx(share, abs=0.04) and found.std() < 0.15


def test_every_container_gives_the_same_bits():
    whole = (BATCH * 1000).astype(np.int16)
    locked = whole.astype(float)
    locked.flags.writeable = False
    forms = [whole, whole.astype(np.float32), np.asfortranarray(locked), whole.tolist()]
    forms += [locked[:, ::-1].copy()[:, ::-1], tuple(whole), pd.Series(list(whole))]
    forms += [[pd.DataFrame(own) for own in whole], [pl.DataFrame(own) for own in whole]]
    wanted = chances(locked)
    for form in forms:
        np.testing.assert_array_equal(chances(form), wanted)
    table = locked[:, :, 0]
    for form in (table, list(table), pd.DataFrame(table), [pd.Series(own) for own in table]):
        np.testing.assert_array_equal(chances(form), chances(locked[:, :, :1]))


def test_channels_are_matched_by_name():
    frames = [pd.DataFrame(own, columns=["a", "b"]) for own in X]
    model = small().fit(frames, Y)
    swapped = [own[["b", "a"]] for own in frames]
    np.testing.assert_array_equal(model.predict_proba(swapped), model.predict_proba(X))
    with pytest.raises(ValueError, match="feature names"):
        model.predict([frames[0].rename(columns={"a": "c"})])


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1, 1e9), ((1e200, 1e-200), 0)])
def test_units_do_not_matter(scale, offset):
    np.testing.assert_allclose(chances([own * scale + offset for own in X]), chances(X), atol=1e-4)


def test_threads_do_not_matter_but_the_seed_does():
    first, *others = (chances(X, reservoir_size=512, n_jobs=jobs) for jobs in (1, 2, 5))
    assert all((own == first).all() for own in others)
    assert (chances(X, reservoir_size=512, random_state=1) != first).any()


def test_constants_and_wild_values():
    np.testing.assert_allclose(chances(np.full((45, 100), 5.0)), 1 / 3)
    flat = [np.column_stack([own[:, 0], np.resize([0.3, 0.1 + 0.2], len(own))]) for own in X]
    model = small().fit(flat, Y)
    assert model.score([own * (1, 2) for own in flat], Y) > 0.95
    model = small().fit([own * 1e-200 for own in X], Y)
    assert np.isfinite(model.predict_proba([X[0] * 1e200, X[1][:1]])).all()


Colour = enum.Enum("Colour", "red green blue")
DATES = [datetime.date(2020, 1, day) for day in (3, 1, 2)]


@pytest.mark.parametrize("names", ["cab", [-1.0, 7.0, 2.0], DATES, list(Colour), [1, "1", 2]])
def test_any_labels(names):
    labels = [names[code] for code in Y]
    for given in (labels, pd.Series(labels), pd.Series(labels, dtype="category")):
        model = small().fit(X, given)
        assert model.predict(X).tolist() == labels and model.score(X, given) == 1


def spoilt(value):
    sequences = [own.copy() for own in X]
    sequences[7][4, 1] = value
    return sequences


@pytest.mark.parametrize(
    ("sequences", "labels", "message"),
    [
        (spoilt(np.nan), Y, "sequence 7 of X contains NaN at row 4, column 1"),
        (spoilt(np.inf), Y, "sequence 7 of X contains infinity"),
        ([*X[1:], X[0][:0]], Y, "empty sequence"),
        ([*X[1:], X[0][:, 0]], Y, "sequence 44 of X has 1 channels, but the first has 2$"),
        ([own.T for own in X], Y, "aeon"),
        (BATCH[:, None, :, 0], Y, "aeon"),
        ([BATCH], [0], "sequence 0 of X must be"),
        (np.arange(45.0), Y, "several sequences"),
        ([], [], "several sequences"),
        (pd.DataFrame({"unique_id": Y, "y": Y}), Y, "panel"),
        (X, Y[1:], "45 sequences, but y has 44"),
        (X, np.eye(3)[Y], "1d array"),
        (X, Y * 0, "only 1 class"),
        (X, Y / 7, "continuous"),
        (X, ["a", None, "b"] * 15, "sequence 1 is missing"),
        (X, ["a", "b", np.nan] * 15, "sequence 2 is missing"),
        (X, pd.array(["a", "b", None] * 15, "string"), "sequence 2 is missing"),
    ],
)
def test_bad_data_is_named_and_changes_nothing(sequences, labels, message):
    model = small().fit(X, Y)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.fit(sequences, labels)
    assert pickle.dumps(model) == before


def test_time_along_the_columns_is_noticed():
    turned = BATCH.transpose(0, 2, 1)
    with pytest.warns(UserWarning, match="aeon"):
        small().fit(turned, Y)
    model = small().fit(BATCH, Y)
    with pytest.raises(ValueError, match=r"40 channels.*aeon"):
        model.predict(turned)
    with pytest.raises(ValueError, match=r"pass \[X\] for one sequence"):
        model.predict(BATCH[0])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("reservoir_size", 0),
        ("reservoir_size", 10**9),
        ("leaking_rate", 0),
        ("spectral_radius", -1),
        ("input_scaling", np.nan),
        ("ridge_alpha", -1),
        ("class_weight", "even"),
        ("class_weight", {0: -1}),
        ("class_weight", {"0": 2}),
        ("n_jobs", 0),
    ],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        small(**{name: value}).fit(X, Y)


def test_a_job_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="5,000 classes; the limit"):
        small().fit(np.zeros((5000, 2)), np.arange(5000))
    with pytest.raises(ValueError, match=r"would need [\d,]+ bytes"):
        ec.ESNClassifier(20_000).fit(np.zeros((20_000, 2)), np.arange(20_000) % 2)


@pytest.mark.parametrize("shape", [(30_000, 3), (2, 100_000)])
def test_neither_states_nor_all_features_are_stored(shape):
    series = np.random.default_rng(0).normal(size=shape)
    tracemalloc.start()
    ec.ESNClassifier(64).fit(series, np.arange(len(series)) % 2).predict(series)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 35e6  # either would take over 60 MB


def test_ctrl_c_leaves_the_model_as_it_was():
    model = ec.ESNClassifier(n_jobs=1).fit(X, Y)
    before, series = pickle.dumps(model), np.random.default_rng(0).normal(size=(2, 2_000_000))
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(series, [0, 1])
        time.sleep(1)
    assert pickle.dumps(model) == before


def test_saving_and_pickling_keep_the_bits(tmp_path, python):
    frames = [pd.DataFrame(own, columns=["a", "b"]) for own in X]
    model = small(class_weight={DATES[0]: 2}).fit(frames, np.array(DATES)[Y])
    model.save(tmp_path / "model")
    for again in (ec.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert again.get_params() == model.get_params()
        assert again.feature_names_in_.tolist() == ["a", "b"]
        np.testing.assert_array_equal(again.predict(X), model.predict(X))
        np.testing.assert_array_equal(again.predict_proba(X), model.predict_proba(X))
    script = (
        "import sys, echocast; print(echocast.load(sys.argv[1]).predict_proba([[[1, 2]]]).tolist())"
    )
    assert python(script, tmp_path / "model") == str(model.predict_proba([[[1, 2]]]).tolist())

    small().save(tmp_path / "unfitted")
    assert not hasattr(ec.load(tmp_path / "unfitted"), "classes_")
    model._core.blocks.pop()
    model.save(tmp_path / "forged")
    with pytest.raises(ValueError, match="differ in size"):
        ec.load(tmp_path / "forged")


def test_pipelines_and_grid_search_take_ragged_lists():
    first_channel = FunctionTransformer(lambda sequences: [own[:, 0] for own in sequences])
    grid = {"esnclassifier__leaking_rate": [1e-9, "auto"]}
    search = GridSearchCV(make_pipeline(first_channel, small()), grid, cv=3).fit(X, Y)
    assert search.best_params_ == {"esnclassifier__leaking_rate": "auto"}
    assert search.score(*waves(30, 1)) > 0.7
