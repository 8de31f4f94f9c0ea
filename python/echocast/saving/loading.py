"""Opening a saved model of any format."""

import os
from typing import Any

from . import archive


def load(path: str | os.PathLike[str]) -> Any:
    """The model that `save` wrote to `path`. A damaged or newer file raises ValueError."""
    with open(path, "rb") as file:
        try:
            version, model = archive.read(file)
            if version == 1:
                from .format_1 import convert

                return convert(model)
            return model
        except Exception as error:  # a damaged file can fail in any of the parsers
            cause = str(error) if type(error) is ValueError else f"it is damaged ({error!r})"
            raise ValueError(f"cannot load {os.fspath(path)} as a model: {cause}") from error
