"""Loads the best build of the C++ extension for this CPU. No other module imports it."""

import os
from importlib import import_module
from importlib.util import find_spec

available = [
    name
    for name in import_module("._cpu", __name__).supported
    if find_spec(f"._{name}", __name__) is not None
]
isa = os.environ.get("ECHOCAST_ISA") or available[-1]
if isa not in available:
    raise ImportError(f"ECHOCAST_ISA is {isa!r}, but this machine can run only {available}")

_extension = import_module(f"._{isa}", __name__)
compiler, eigen = _extension.compiler, _extension.eigen
default_threads = _extension.default_threads
auto = _extension.auto
calendar = _extension.calendar
classify = _extension.classify
datasets = _extension.datasets
direct = _extension.direct
engine = _extension.engine
features = _extension.features
intervals = _extension.intervals
kalman = _extension.kalman
long = _extension.long
lrnn = _extension.lrnn
measures = _extension.measures
online = _extension.online
readout = _extension.readout
rows = _extension.rows
spatial = _extension.spatial
