"""Saved models: one ZIP file of arrays and JSON, laid out in docs/saved-models.md."""

import dataclasses
import hashlib
import io
import json
import os
import re
import secrets
import shutil
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

FORMAT = 1
_MANIFEST, _DIGEST = "model.json", "sha256"


class Saveable:
    """Gives an estimator `save`."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model to exactly `path`. An old file stays whole until the new one is."""
        members: dict[str, bytes] = {}
        manifest = {"library": "echocast", "format": FORMAT, "model": _encode(self, members)}
        members[_MANIFEST] = json.dumps(manifest).encode()
        members[_DIGEST] = _digest(members)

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

    def _check_loaded(self) -> None:
        """Raises if the attributes that came from a file do not fit together."""


def load(path: str | os.PathLike[str]) -> Any:
    """The model that `save` wrote to `path`. A damaged or newer file raises ValueError."""
    with open(path, "rb") as file:
        try:
            members = _read_members(file)
            manifest = json.loads(members[_MANIFEST])
            if manifest["format"] != FORMAT:
                raise ValueError(
                    f"it has format {manifest['format']}, and this release reads format {FORMAT}; "
                    "a newer echocast may open it"
                )
            if members.pop(_DIGEST) != _digest(members):
                raise ValueError("it was altered after it was saved")
            model = _decode(manifest["model"], members)
            model._check_loaded()
        except Exception as error:  # a damaged file can fail in any of the parsers
            cause = str(error) if type(error) is ValueError else f"it is damaged ({error!r})"
            raise ValueError(f"cannot load {os.fspath(path)} as a model: {cause}") from error
    return model


def _read_members(file: io.BufferedReader) -> dict[str, bytes]:
    with zipfile.ZipFile(file) as archive:
        if any(entry.compress_type != zipfile.ZIP_STORED for entry in archive.infolist()):
            raise ValueError("it was altered: saved models are never compressed")
        if sum(entry.compress_size for entry in archive.infolist()) > file.seek(0, os.SEEK_END):
            raise ValueError("it is damaged: its members are larger than the file")
        return {name: archive.read(name) for name in archive.namelist()}


def _digest(members: dict[str, bytes]) -> bytes:
    digest = hashlib.sha256()
    for name in sorted(members):
        digest.update(members[name])
    return digest.hexdigest().encode()


def _is_ours(kind: Any) -> bool:
    return (
        isinstance(kind, type)
        and kind.__module__.startswith("echocast.")
        and (dataclasses.is_dataclass(kind) or issubclass(kind, BaseEstimator))
    )


def _encode(value: Any, members: dict[str, bytes]) -> Any:
    if isinstance(value, np.number | np.bool_):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [_encode(item, members) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), members)}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"dict": {key: _encode(item, members) for key, item in value.items()}}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": _encode(value.tolist(), members)}
    if isinstance(value, np.ndarray | np.datetime64):
        content = io.BytesIO()
        np.save(content, value, allow_pickle=False)
        name = f"{len(members)}.npy"
        members[name] = content.getvalue()
        return {"array" if isinstance(value, np.ndarray) else "scalar": name}
    if hasattr(value, "to_numpy"):  # an argument given as a pandas or polars series
        return _encode(value.to_numpy(), members)
    if sparse.issparse(value):
        csr = value.tocsr()
        return {"csr": _encode([csr.data, csr.indices, csr.indptr, csr.shape], members)}
    if _is_ours(kind := type(value)):
        state = dict(value.__getstate__() or {})
        state.pop("_sklearn_version", None)
        return {"object": [kind.__module__, kind.__name__, _encode(state, members)]}
    raise TypeError(f"a model that holds a {type(value).__name__} cannot be saved; use pickle")


def _decode(node: Any, members: dict[str, bytes]) -> Any:
    if isinstance(node, list):
        return [_decode(item, members) for item in node]
    if not isinstance(node, dict):
        return node
    match list(node.items()):
        case [("tuple", items)]:
            return tuple(_decode(items, members))
        case [("dict", items)]:
            return {key: _decode(item, members) for key, item in items.items()}
        case [("objects", items)]:
            return np.array(_decode(items, members), dtype=object)
        case [("array" | "scalar" as tag, name)]:
            # Popped, so that a small file cannot name one large array many times.
            array = np.load(io.BytesIO(members.pop(name)), allow_pickle=False)
            return array if tag == "array" else array[()]
        case [("csr", parts)]:
            data, indices, pointers, shape = _decode(parts, members)
            matrix = sparse.csr_array((data, indices, pointers), shape=shape)
            if (np.diff(matrix.indptr) < 0).any():
                raise ValueError("a sparse matrix has rows out of order")
            matrix.check_format(full_check=True)
            return matrix
        case [("object", [module, name, state])] if re.fullmatch(
            r"echocast(\._?[a-z]\w*)+", module
        ):
            kind = getattr(import_module(module), name)
            if _is_ours(kind):
                instance = object.__new__(kind)
                vars(instance).update(_decode(state, members))
                return instance
    raise ValueError("it holds an entry of an unknown kind")
