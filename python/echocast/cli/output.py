"""Results to standard output or to files."""

import os
import re
import sys
from argparse import Namespace
from pathlib import Path

import pandas as pd

from ..frames.layout import ID, TIME

_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=[\t\r])")
_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def check_targets(options: Namespace) -> None:
    """Refuses, before any work is done, to write where it would fail or destroy the input."""
    taken = [options.file, *filter(None, [options.future])]
    for option, target in (("--output", options.output), ("--plot", options.plot)):
        if target in (None, "-"):
            continue
        if not Path(target).absolute().parent.is_dir():
            raise ValueError(f"{option} {target} is in a folder that does not exist")
        for other in taken:
            exist = os.path.exists(target) and os.path.exists(other)
            linked = exist and os.path.samefile(target, other)
            if linked or os.path.realpath(target) == os.path.realpath(other):
                raise ValueError(f"{option} would overwrite {other}; choose another name")
        taken.append(target)
    if options.plot is not None and not options.plot.lower().endswith(_PICTURES):
        raise ValueError(f"--plot {options.plot} must end in one of {', '.join(_PICTURES)}")


def as_csv(frame: pd.DataFrame) -> str:
    """`frame` as CSV in which the user's own text cannot be taken for a formula."""
    frame = frame.rename(columns=_defuse)
    if ID in frame:
        frame[ID] = frame[ID].map(lambda name: _defuse(name) if isinstance(name, str) else name)
    if TIME in frame and frame[TIME].dtype.kind == "m":
        frame[TIME] = frame[TIME].astype(str)
    # Told of both line-end characters, the writer quotes any cell that holds either.
    text = frame.to_csv(index=False, lineterminator="\r\n")
    return re.sub(r'("[^"]*")|\r(?=\n)', r"\1", text)


def _defuse(text: str) -> str:
    return text if re.fullmatch(r"-\d+", text) else _FORMULA.sub(r"\1'", text)


def write(text: str, options: Namespace) -> None:
    if options.output not in (None, "-"):
        Path(options.output).write_bytes(text.encode())
    else:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
