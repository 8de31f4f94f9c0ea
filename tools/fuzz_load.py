"""Feeds `echocast.load` damaged files, and uses the models that it accepts.

Most files get a valid digest after the damage, as from a hostile author. A finding is a crash, a
hang, or anything but a ValueError from `load`; its file is left in build/fuzz.
"""

import argparse
import faulthandler
import io
import json
import random
import time
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import echocast as ec
from echocast.saving.archive import digest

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


def use(model: Any) -> None:
    """A hostile model may raise what it likes, as long as the interpreter lives."""
    rows = np.sin(np.arange(120.0)).reshape(60, 2)
    calls = [lambda: model.forecast(4), lambda: model.forecast(2, level=80)]
    for x in (rows, rows[:, 0]):
        calls += [lambda x=x: model.forecast(3, history=x), lambda x=x: model.step(x[0])]
        calls += [
            lambda x=x, name=name: getattr(model, name)(x)
            for name in ("predict", "transform", "partial_fit", "update")
        ]
    for call in calls:
        with suppress(Exception):
            call()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    faulthandler.enable()
    rng = random.Random(options.seed)
    path = ROOT / f"build/fuzz/seed-{options.seed}.echocast"
    path.parent.mkdir(parents=True, exist_ok=True)
    sources = []
    for sample in sorted(ROOT.glob("tests/persistence/format-*/*.echocast")):
        sources += [sample, path.with_name(f"{sample.parent.name}-{sample.name}")]
        ec.load(sample).save(sources[-1])  # in today's format
    end, tried, accepted = time.monotonic() + options.seconds, 0, 0
    while time.monotonic() < end:
        path.write_bytes(damaged(rng.choice(sources), rng))
        faulthandler.dump_traceback_later(30, exit=True)
        tried += 1
        with suppress(ValueError):
            use(ec.load(path))
            accepted += 1
    path.unlink()
    print(f"{tried:,} damaged files, {accepted:,} of them loaded and used: no findings")


if __name__ == "__main__":
    main()
