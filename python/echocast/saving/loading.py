"""Opening a saved model of any format."""

import os
from typing import Any

from . import archive


def load(path: str | os.PathLike[str]) -> Any:
    """Opens a model that `save` wrote, in this release or an earlier one.

    It runs no code from the file.

    Parameters
    ----------
    path : str or path-like
        The file.

    Returns
    -------
    estimator
        The forecaster, classifier or feature block, with its arguments and its fit.

    Raises
    ------
    ValueError
        If the file is damaged, or in a newer format.

    Examples
    --------
    >>> import echocast as ec
    >>> ec.ESN(20).fit(ec.datasets.henon(200)).save("henon.echocast")
    >>> ec.load("henon.echocast")
    ESN(reservoir_size=20)
    """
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
