"""The file: a ZIP of arrays and one JSON tree."""

import datetime
import hashlib
import io
import json
import os
import secrets
import shutil
import uuid
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from .._checks import dtype_name
from ..frames.stamps import zone_name

FORMAT = 2
_MANIFEST, _DIGEST = "model.json", "sha256"
_ESTIMATORS: dict[str, Any] = {}


def register(kind: type) -> None:
    """Lets an estimator be saved under its name. One of ours cannot be displaced."""
    if kind.__module__.startswith("echocast.") or kind.__name__ not in _package().__all__:
        _ESTIMATORS[kind.__name__] = kind


def estimator_type(name: str) -> Any:
    if name in _package().__all__:
        getattr(_package(), name)  # importing it registers it
    if name not in _ESTIMATORS:
        raise ValueError(
            f"it holds an unknown kind, {name!r}; import your class of that name first"
        )
    return _ESTIMATORS[name]


def restore(kind: str, parameters: dict[str, Any], state: Any) -> Any:
    estimator = estimator_type(kind)(**parameters)
    return estimator if state is None else estimator._from_state(state)


def write(estimator: Any, path: str | os.PathLike[str], training: bool) -> None:
    members: dict[str, bytes] = {}
    model = _encode(estimator, members, training)
    manifest = {"library": "echocast", "format": FORMAT, "model": model}
    members[_MANIFEST] = json.dumps(manifest).encode()
    members[_DIGEST] = digest(members)

    target = Path(path).resolve()
    draft = target.with_name(f".echocast-{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb") as file:
            if target.is_file():
                shutil.copymode(target, draft)
            with zipfile.ZipFile(file, "w") as archive:
                for name, content in members.items():
                    archive.writestr(zipfile.ZipInfo(name), content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def read(file: io.BufferedReader) -> tuple[int, Any]:
    """The format's number and the decoded model."""
    with zipfile.ZipFile(file) as archive:
        if any(entry.compress_type != zipfile.ZIP_STORED for entry in archive.infolist()):
            raise ValueError("it was altered: saved models are never compressed")
        if sum(entry.compress_size for entry in archive.infolist()) > file.seek(0, os.SEEK_END):
            raise ValueError("it is damaged: its members are larger than the file")
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members[_MANIFEST])
    if manifest["format"] not in range(1, FORMAT + 1):
        raise ValueError(
            f"it has format {manifest['format']}, and this release reads up to {FORMAT}; "
            "a newer echocast may open it"
        )
    if members.pop(_DIGEST) != digest(members):
        raise ValueError("it was altered after it was saved")
    if manifest["format"] > 1 and list(manifest["model"]) != ["estimator"]:
        raise ValueError("it holds an entry of an unknown kind")
    return manifest["format"], _decode(manifest["model"], members)


def digest(members: dict[str, bytes]) -> bytes:
    total = hashlib.sha256()
    for name in sorted(members):
        total.update(members[name])
    return total.hexdigest().encode()


def _package() -> Any:
    return import_module("echocast")


def _encode(value: Any, members: dict[str, bytes], training: bool) -> Any:
    def encode(item: Any) -> Any:
        return _encode(item, members, training)

    value = dtype_name(value)
    if isinstance(value, np.number | np.bool_) and not isinstance(value, np.timedelta64):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, datetime.tzinfo):
        return zone_name(value)
    if isinstance(value, uuid.UUID):
        return {"uuid": str(value)}
    if type(value) is datetime.date:
        return {"date": value.isoformat()}
    if isinstance(value, datetime.timedelta):
        return {"seconds": value.total_seconds()}
    if isinstance(value, list):
        return list(map(encode, value))
    if isinstance(value, tuple):
        return {"tuple": encode(list(value))}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        items = {key: encode(item) for key, item in value.items()}
        return {"dict": items} if len(items) == 1 else items  # a lone key would read as a tag
    if isinstance(value, dict):
        return {"pairs": encode([list(pair) for pair in value.items()])}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": encode(value.tolist())}
    if isinstance(value, np.ndarray | np.datetime64 | np.timedelta64):
        content, name = io.BytesIO(), f"{len(members)}.npy"
        np.save(content, value, allow_pickle=False)
        members[name] = content.getvalue()
        return {"array" if isinstance(value, np.ndarray) else "scalar": name}
    if hasattr(value, "to_numpy"):  # an argument given as a pandas or polars series
        return encode(value.to_numpy())
    if hasattr(value, "tocsr"):  # a SciPy sparse matrix
        csr = value.tocsr()
        return {"csr": encode([csr.data, csr.indices, csr.indptr, csr.shape])}
    if type(value) is _ESTIMATORS.get(kind := type(value).__name__):
        parameters, state = value.get_params(deep=False), value._to_state(training)
        return {"estimator": encode({"kind": kind, "parameters": parameters, "state": state})}
    raise TypeError(f"a model that holds a {kind} cannot be saved; use pickle")


def _decode(node: Any, members: dict[str, bytes]) -> Any:
    if isinstance(node, list):
        return [_decode(item, members) for item in node]
    if not isinstance(node, dict):
        return node
    match list(node.items()):
        case [("estimator", parts)]:
            return restore(**_decode(parts, members))
        case [("tuple", items)]:
            return tuple(_decode(items, members))
        case [("pairs", items)]:
            return dict(_decode(items, members))
        case [("uuid", text)]:
            return uuid.UUID(text)
        case [("date", text)]:
            return datetime.date.fromisoformat(text)
        case [("seconds", seconds)]:
            return datetime.timedelta(seconds=seconds)
        case [("objects", items)]:
            return np.array(_decode(items, members), dtype=object)
        case [("array" | "scalar" as tag, name)]:
            # Popped, so that a small file cannot name one large array many times.
            array = np.load(io.BytesIO(members.pop(name)), allow_pickle=False)
            return array if tag == "array" else array[()]
        case [("csr", parts)]:
            from scipy import sparse

            data, indices, pointers, shape = _decode(parts, members)
            matrix = sparse.csr_array((data, indices, pointers), shape=shape)
            if (np.diff(matrix.indptr) < 0).any():
                raise ValueError("a sparse matrix has rows out of order")
            matrix.check_format(full_check=True)
            return matrix
        case [("dict", items)]:
            node = items
    return {key: _decode(item, members) for key, item in node.items()}
