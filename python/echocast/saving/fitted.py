"""What a forecaster has learned, as the state that a file holds. See docs/saved-models.md."""

import copy
from typing import Any

from .. import frames
from ..core import State
from ..position import Position
from ..schema import Schema


def state_of(model: Any, training: bool) -> State | None:
    """None if the model is not fitted."""
    report = {"report": vars(model.report_)} if "report_" in vars(model) else {}
    if model._partitions:
        return report | {"partitions": [part._to_state(training) for part in model._partitions]}
    if "_position" not in vars(model):
        return None
    return report | {
        "schema": model._schema.to_state(),
        "feature_names": vars(model).get("feature_names_in_"),
        "rows_appended": model._appended,
        **model._position.to_state(training),
    }


def restore(model: Any, state: State) -> Any:
    """`model`, given the fit that `state` holds."""
    if "report" in state:
        model.report_ = frames.DataReport(**state["report"])
    if "partitions" in state:
        model._partitions = [copy.copy(model)._from_state(own) for own in state["partitions"]]
        return model
    model._schema = Schema.from_state(state["schema"])
    model._position = Position.from_state(state)
    model._appended, model.n_features_in_ = state["rows_appended"], model._schema.channels
    if state["feature_names"] is not None:
        model.feature_names_in_ = state["feature_names"]
        model._schema.x_names = list(model.feature_names_in_)
    return model
