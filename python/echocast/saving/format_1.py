"""Turns format 1, a dump of classes and their attributes, into the states of format 2."""

from inspect import signature
from typing import Any

import numpy as np

from .. import _kernels
from .._runtime import thread_count
from ..core import State, save_core
from ..frames import Layout
from ..sequences import Sequences
from .archive import estimator_type, restore

_ENGINE_MODELS = ("ESN", "EnhancedESN_FAN", "FeatureModel", "NGRC")


def convert(model: Any) -> Any:
    return _estimator(_unwrapped(model))


def _unwrapped(node: Any) -> Any:
    """Each {"object": [module, class, attributes]} as its attributes, with the class under ""."""
    if isinstance(node, dict) and list(node) == ["object"]:
        _, name, attributes = node["object"]
        return _unwrapped(attributes) | {"": name}
    if isinstance(node, dict):
        return {key: _unwrapped(item) for key, item in node.items()}
    return type(node)(map(_unwrapped, node)) if isinstance(node, list | tuple) else node


def _fields(old: Any, *names: str) -> Any:
    """These attributes of an object, or all of them; None for None."""
    return old and {name: old[name] for name in names or old if name}


def _arguments(old: State) -> State:
    arguments = {
        key: old[key] for key in signature(estimator_type(old[""])).parameters if key in old
    }
    if isinstance(blocks := arguments.get("blocks"), list | tuple):
        arguments["blocks"] = type(blocks)(map(_estimator, blocks))
    return arguments


def _estimator(old: State) -> Any:
    if old[""] in (*_ENGINE_MODELS, "LRNN", "AutoForecaster"):
        return restore(
            old[""], _arguments(old), _forecaster(old) if "_rows_appended" in old else None
        )
    state = {
        "block": _block(old) if "n_features_in_" in old else None,
        "feature_names": old.get("feature_names_in_"),
        "buffer": old.get("_buffer"),
        "buffer_was_set": old.get("_buffer_was_set", False),
    }
    return restore(old[""], _arguments(old), state)


def _block(old: State) -> State:
    if old[""] == "Reservoir":
        weights = {"links": old["W_"], "input_weights": old["W_in_"], "bias": old["bias_"]}
        return {"kind": "reservoir", "state": weights | {"leak": old["leaking_rate_"]}}
    if old[""] == "Fourier":
        return {
            "kind": "fourier",
            "state": {"channels": old["n_features_in_"], "terms": old["terms_"]},
        }
    return {"kind": "monomials", "state": _fields(old["basis_"])}


def _forecaster(old: State) -> State:
    state = {}
    if "report_" in old:
        state["report"] = _fields(old["report_"], "gaps", "missing", "skipped")
    groups = old["_groups"]
    if groups and groups[""] == "ByPartition":
        return state | {"partitions": list(map(_forecaster, groups["models_"]))}
    single = _blends if old[""] == "AutoForecaster" else _lrnn if old[""] == "LRNN" else _engine
    if groups:
        parts = [single(member) for member in groups["models_"].values()]
        members = {"members": [part["core"] for part in parts]}
        own: State = parts[0] | {"core": _core("panel", members), "openings": None}
    else:
        own = single(old)
    layout, names = _layout((groups or old)["_layout"]), old.get("_columns", {})
    schema = {"estimator": old[""], "layout": layout} | own.pop("schema")
    schema |= {"y_names": names.get("y", []), "exog_names": names.get("exog", [])}
    extra = {"feature_names": old.get("feature_names_in_"), "rows_appended": old["_rows_appended"]}
    return state | own | extra | {"schema": schema}


def _layout(old: Any) -> Any:
    if not (layout := _fields(old)):
        return None
    if line := _fields(old["timeline"]):
        layout["timeline"] = line | {"stamps": _fields(line["stamps"])}
    return {"list_length": layout.pop("count", 0)} | layout


def _core(kind: str, state: State, tail: Any = None) -> State:
    core = {"kind": kind, "version": 1, "state": state}
    if tail:
        core["tail"] = {"rows": [tail[0]], "exog": None if tail[1] is None else [tail[1]]}
    return core


def _schema(channels: int, regressors: int, targets: int | None, flat: bool) -> State:
    return {"channels": channels, "regressors": regressors, "targets": targets, "flat": flat}


def _network(old: State) -> State:
    kept = ("channels", "bounds", "clip", "standardize", "intercept", "increments")
    return _fields(old, *kept, "ridge", "noise", "washout") | {
        "blocks": list(map(_block, old["blocks"])),
        "design": [(block[""], _arguments(block)) for block in old["blocks"]],
        "input_scaling": old["input_units"],
        "output_scaling": old["output_units"],
        "baseline": None,
        "growth": 0.0 if old["fenced"] or old.get("stationary") else None,  # 0.1.0 lacks the last
        "strays": old["fenced"],
    }


def _engine(old: State) -> State:
    network, training = _network(old["_network"]), old["_training"]
    fits, samples, fed = training["fits"], training["last_samples"], training["position"]
    readout = _fields(training, "last_samples", "forgetting") | {
        "moments": _fields(training["moments"]),
        "solved": {"predict": fits["outputs"]} if "outputs" in fits else {},
        "rows_fed": fed,
    }
    state = {"network": network, "readout": readout, "rows_fed": fed, "trials": old["tuning_"]}
    state |= _fields(training, "extent", "state", "recent") | {"long_run": None}
    channels = network["channels"]
    regressors = network["input_scaling"].shape[1] - channels
    targets = network["output_scaling"].shape[1] - channels
    key = np.concatenate([training["state"], training["recent"][-1]])
    is_pending = not targets and len(samples) and np.array_equal(samples[-1, : len(key)], key)
    return {
        "core": _core("engine", state, old["_tail"]),
        "last_y": samples[-1, len(key) :] if is_pending else None,
        "openings": training["heads"],
        "schema": _schema(channels, regressors, targets if old["_had_y"] else None, old["_flat"]),
    }


def _lrnn(old: State) -> State:
    def unscaled(rows: Any) -> Any:
        return rows * old["_scale"] + old["_mean"]

    channels, rule = old["n_features_in_"], _fields(old["_rule"])
    state = {
        "settings": vars(restore("LRNN", _arguments(old), None)._settings(channels)),
        "method": old["kind_"],
        "rule": rule,
        "mean": old["_mean"],
        "scale": old["_scale"],
        "rmse": old["rmse_"],
        "unreduced": _fields(old["_network"]),
        "window": old["_recent"],
        "recent": unscaled(old["_recent"]),
    }
    is_pending = not np.array_equal(old["_origin"], old["_recent"])
    targets = len(rule["intercept"]) if "intercept" in rule else 0 if is_pending else None
    return {
        "core": _core("linear network", state, old["_tail"]),
        "last_y": unscaled(old["_origin"][-1]) if is_pending else None,
        "openings": _kernels.rows.openings([unscaled(old["_head"])]),
        "schema": _schema(channels, 0, targets, old["_flat"]),
    }


def _blends(old: State) -> State:
    """Fitted again from the series that it holds, so that the old kernels need not stay."""
    (values, offsets, exog), (count, channels) = old["_training"], old["_summaries"].shape
    rows, cuts = values.reshape(channels, -1).T, offsets[1:count]
    layout = Layout.from_state(_layout(old["_layout"]))
    own_exog = np.split(exog[: len(rows)], cuts) if exog.shape[1] else None
    data = Sequences(
        np.split(rows, cuts), own_exog, timeline=layout.timeline if layout.dated else None
    )
    seasons = (old["_offered"] or 1) if old["_given"] else None
    model = restore("AutoForecaster", _arguments(old) | {"season_length": seasons}, None)
    return {
        "core": save_core(model._fit_core(data, thread_count(model.n_jobs)), True),
        "last_y": None,
        "openings": None,
        "schema": _schema(channels, exog.shape[1], None, layout.kind != "wide"),
    }
