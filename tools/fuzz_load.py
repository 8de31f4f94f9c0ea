"""Feeds `echocast.load` damaged files, and uses the models that it accepts.

Most files get a valid digest after the damage, as from a hostile author. A finding is a crash, a
hang, or anything but a ValueError from `load`; its file is left in build/fuzz.
"""

import argparse
import copy
import faulthandler
import io
import json
import random
import time
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import echocast as ec
from echocast.saving.archive import digest
from persistence.samples import dated

ROOT = Path(__file__).parents[1]
ODD = [
    0,
    -1,
    1,
    2,
    7,
    2**31,
    2**40,
    -(2**40),
    2**63,
    1e308,
    float("nan"),
    None,
    True,
    "",
    "auto",
    [],
]


def damage_array(content: bytes, rng: random.Random) -> bytes:
    array = np.load(io.BytesIO(content))
    match rng.randrange(6):
        case 0:
            array = np.resize(array, [max(0, n + rng.choice([-1, 1, -n, n])) for n in array.shape])
        case 1:
            array = rng.choice([array.T, array.ravel(), array[None]])
        case 2:
            array = np.zeros(array.shape, rng.choice(["f4", ">f8", "i1", "u8", "U2", "M8[s]"]))
        case 3 if array.size:
            array = np.frombuffer(damage_bytes(array.tobytes(), rng), array.dtype).reshape(
                array.shape
            )
        case _ if array.size:
            with suppress(ValueError, TypeError, OverflowError):
                array.flat[rng.randrange(array.size)] = rng.choice(ODD)
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def damage_bytes(content: bytes, rng: random.Random) -> bytes:
    changed = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 8])):
        changed[rng.randrange(len(changed))] = rng.randrange(256)
    return bytes(changed)


def damage_manifest(content: bytes, rng: random.Random) -> bytes:
    def slots(node: Any) -> list[tuple[Any, Any]]:
        keys = (
            node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else []
        )
        return [slot for key in keys for slot in [(node, key), *slots(node[key])]]

    manifest = json.loads(content)
    (node, key), (other, its) = rng.sample(slots(manifest), 2)
    node[key] = rng.choice(ODD) if rng.random() < 0.8 else json.loads(json.dumps(other[its]))
    return json.dumps(manifest).encode()


def damaged(source: Path, rng: random.Random) -> bytes:
    if rng.random() < 0.1:
        return damage_bytes(source.read_bytes(), rng)
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if name != "sha256"}
    for name in {
        rng.choice(["model.json", rng.choice(list(members))]) for _ in range(rng.choice([1, 1, 3]))
    }:
        damage = damage_manifest if name == "model.json" else damage_array
        members[name] = (damage_bytes if rng.random() < 0.1 else damage)(members[name], rng)
    members["sha256"] = digest(members)
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def fresh_models() -> Iterator[tuple[Any, dict[str, Any]]]:
    """Models of the newer kinds, each with arguments that it accepts."""
    hours, days = dated(1700, "h"), dated(1200, "D").drop(columns="price")
    panel = pd.concat([hours.assign(unique_id="long"), hours[-400:].assign(unique_id="short")])
    for data in (hours, days, panel, hours[:300], hours[["ds", "y"]]):
        is_new = data.ds > data.ds.iloc[-20]
        past, later = data[data.ds <= data.ds.iloc[-30]], data[is_new]
        between = data[~is_new & (data.ds > past.ds.max())]
        exog = later.drop(columns="y") if "price" in data else None
        for model in (
            ec.DirectForecaster(6, lags=24),
            ec.AutoForecaster(),
            ec.AutoForecaster(strategy="hybrid", point="mean", bounds=(0, None)),
        ):
            yield (
                model.fit(past).update(between),
                {"history": data[~is_new], "rows": later, "exog": exog},
            )
    chaos = ec.datasets.lorenz63(2000)
    chaos += 0.2 * np.random.default_rng(0).normal(size=chaos.shape)
    field = ec.datasets.lorenz96(400, dt=0.01, channels=9)
    for model, rows in (
        (filtered := ec.ESN(100), chaos),
        (ec.ESN(16, dtype="float32"), chaos),
        (ec.ESN(16, ridge_alpha=1e-3, layers=2, activation="relu"), chaos),
        (ec.SpatialModel(patch=2, halo=2, blocks=[ec.Reservoir(16)]), field),
    ):
        yield model.fit(rows), {"history": rows[:200], "rows": rows[200:]}
    assert filtered.filter_

    # The first two are still collecting their opening rows.
    targets = chaos[:, 0] ** 2
    for model, count, y in (
        (ec.ESN(16), 40, None),
        (ec.ESN(16), 40, targets),
        (ec.ESN(16, washout=20), 300, None),
        (ec.ESN(16, washout=20), 300, targets),
        (ec.NGRC(ridge_alpha=1e-9), 300, None),
        (filtered, 300, None),
    ):
        model.learn_online(chaos[:count], None if y is None else y[:count], 0.99)
        yield model, {"history": chaos[:200], "rows": chaos[count:], "y": y}

    sequences = chaos.reshape(100, 20, 3)
    yield ec.ESNClassifier(16).fit(sequences, np.arange(100) % 3), {"rows": sequences}
    table = np.sin(np.arange(80.0) ** 2).reshape(40, 2)
    yield ec.ESNClassifier(16).fit(table, np.arange(40) % 2), {"rows": table}


def learn_online(model: Any, rows: Any, y: Any) -> None:
    """A long call, which ends an opening and a block, and then the quick call."""
    for part in slice(100), slice(100, 101):
        model.learn_online(rows[part], None if y is None else y[part], 0.99)
    model.forecast(2)


def use(model: Any, history: Any = None, rows: Any = None, exog: Any = None, y: Any = None) -> None:
    """A hostile model may raise what it likes, as long as the interpreter lives."""
    calls = [
        lambda: model.forecast(4, exog=exog),
        lambda: model.forecast(2, exog=exog, level=80),
        lambda: model.forecast(3, history=history, exog=exog, level=80),
        lambda: model.explain(),
    ]
    if rows is not None:
        calls += [
            lambda: copy.copy(model).partial_fit(rows[:9]).forecast(2, exog=exog),
            lambda: copy.copy(model).update(rows[:9]).forecast(2, exog=exog),
            lambda: learn_online(copy.copy(model), rows, y),
            lambda: model.predict(rows[:9]),
        ]
    waves = np.sin(np.arange(120.0)).reshape(60, 2)
    for x in (waves, waves[:, 0]):
        calls += [lambda x=x: model.forecast(3, history=x), lambda x=x: model.step(x[0])]
        calls += [
            lambda x=x, name=name: getattr(model, name)(x)
            for name in ("predict", "transform", "partial_fit", "update", "learn_online")
        ]
    for call in calls:
        with suppress(Exception):
            call()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fresh", action="store_true", help="leave out the stored samples")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    faulthandler.enable()
    rng = random.Random(options.seed)
    path = ROOT / f"build/fuzz/seed-{options.seed}.echocast"
    path.parent.mkdir(parents=True, exist_ok=True)
    sources: dict[Path, dict[str, Any]] = {}
    stored = [] if options.fresh else sorted(ROOT.glob("tests/persistence/format-*/*.echocast"))
    for sample in stored:
        resaved = path.with_stem(f"{path.stem}-{sample.parent.name}-{sample.stem}")
        ec.load(sample).save(resaved)  # in today's format
        sources |= {sample: {}, resaved: {}}
    for number, (model, arguments) in enumerate(fresh_models()):
        model.save(saved := path.with_stem(f"{path.stem}-fresh-{number}"))
        sources[saved] = arguments
        if not isinstance(model, ec.ESNClassifier):
            model.save(saved := saved.with_stem(f"{saved.stem}-light"), training=False)
            sources[saved] = arguments
    end, tried, accepted = time.monotonic() + options.seconds, 0, 0
    while time.monotonic() < end:
        source = rng.choice(list(sources))
        path.write_bytes(damaged(source, rng))
        faulthandler.dump_traceback_later(30, exit=True)
        tried += 1
        with suppress(ValueError):
            use(ec.load(path), **sources[source])
            accepted += 1
    path.unlink()
    print(f"{tried:,} damaged files, {accepted:,} of them loaded and used: no findings")


if __name__ == "__main__":
    main()
