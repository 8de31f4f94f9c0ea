"""Every public name has a whole NumPy-style docstring. test_docs.py runs their examples."""

import inspect
import re
from dataclasses import fields, is_dataclass
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

import echocast as ec
from echocast.auto import Choice
from echocast.evaluation import Backtest
from echocast.frames import DataReport

ADAPTERS = {
    "reservoirpy": "reservoirpy",
    "torch": "torch",
    "sktime": "sktime",
    "statsforecast": "numpy",
}
"""The modules that are imported by name, each with the package that it needs."""


def is_public(thing):
    """Whether it is echocast's own, and not marked as a helper that other modules share."""
    is_ours = getattr(thing, "__module__", "").partition(".")[0] == "echocast"
    return is_ours and ":meta private:" not in (thing.__doc__ or "")


def exported(module):
    """The classes and functions in `__all__` or, without one, those that the module defines."""
    own = [
        name
        for name, thing in vars(module).items()
        if name[0] != "_" and getattr(thing, "__module__", None) == module.__name__
    ]
    things = [getattr(module, name) for name in getattr(module, "__all__", own)]
    return [thing for thing in things if callable(thing) and is_public(thing)]


def members(cls):
    """The public methods and properties that echocast gives the class, inherited or not."""
    for name in dir(cls):
        if name[0] != "_" or name == "__call__":
            owner = next(base for base in cls.__mro__ if name in vars(base))
            member = vars(owner)[name]
            member = getattr(member, "__func__", member)
            if is_public(member.fget if isinstance(member, property) else member):
                yield name, member


def sections(thing):
    """The text under each heading of the docstring."""
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(thing) or "", flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def described(thing, heading):
    """The names in a section that have a description under them."""
    entries = re.findall(r"^(\w[\w, ]*?)(?: : .*)?\n    \S", sections(thing).get(heading, ""), re.M)
    return [name for entry in entries for name in entry.split(", ")]


def arguments(thing):
    return [name for name in inspect.signature(thing).parameters if name not in ("self", "cls")]


def label(thing):
    return f"{thing.__module__.removeprefix('echocast.')}.{thing.__qualname__}"


MODULES = [
    ec,
    *(module for name in ec.__all__ if inspect.ismodule(module := getattr(ec, name))),
    *(import_module(f"echocast.{name}") for name, needs in ADAPTERS.items() if find_spec(needs)),
]
RESULTS = [Backtest, Choice, DataReport, *filter(inspect.isclass, exported(ec.measures))]
EXPORTED = [thing for module in MODULES for thing in exported(module)]
PUBLIC = list(dict.fromkeys([*EXPORTED, *RESULTS]))
CLASSES = [thing for thing in PUBLIC if inspect.isclass(thing)]
BUILT_BY_USERS = [cls for cls in CLASSES if cls not in RESULTS and not issubclass(cls, Exception)]
METHODS = {
    label(member): getattr(cls, name)
    for cls in CLASSES
    for name, member in members(cls)
    if inspect.isfunction(member)
}
FUNCTIONS = {label(thing): thing for thing in PUBLIC if inspect.isfunction(thing)} | METHODS
CALLABLES = {label(cls): cls for cls in BUILT_BY_USERS} | FUNCTIONS


def test_the_walk_reaches_every_kind_of_name():
    assert {ec.ESN, ec.load, ec.metrics.mase, ec.plot.forecast, ec.measures.Curve} <= set(PUBLIC)
    assert {"forecaster.Forecaster.fit", "statsforecast.EchocastModel.fit"} <= METHODS.keys()


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_modules_have_a_docstring(module):
    assert module.__doc__


@pytest.mark.parametrize("thing", PUBLIC, ids=label)
def test_classes_and_functions_have_an_example(thing):
    assert thing.__doc__, "it has no docstring of its own"
    assert ">>> " in sections(thing).get("Examples", "")


@pytest.mark.parametrize("name", CALLABLES)
def test_arguments_are_described_in_order(name):
    thing = CALLABLES[name]
    assert inspect.getdoc(thing)
    assert described(thing, "Parameters") == arguments(thing)


@pytest.mark.parametrize("name", CALLABLES)
def test_stated_defaults_are_those_of_the_code(name):
    thing = CALLABLES[name]
    parameters, text = inspect.signature(thing).parameters, sections(thing).get("Parameters", "")
    for argument, stated in re.findall(r"^(\w+) : .*default=(.*)$", text, re.MULTILINE):
        assert eval(stated) == parameters[argument].default, argument
    for argument in re.findall(r"^(\w+) : .*optional$", text, re.MULTILINE):
        assert parameters[argument].default is None, argument


@pytest.mark.parametrize("name", FUNCTIONS)
def test_results_are_described(name):
    function = FUNCTIONS[name]
    returns = inspect.signature(function).return_annotation is not None
    assert ("Returns" in sections(function)) == returns


@pytest.mark.parametrize("cls", CLASSES, ids=label)
def test_properties_and_the_fields_of_results_are_described(cls):
    names = {
        name
        for name, member in members(cls)
        if isinstance(member, property)
        and not member.__doc__
        and member.fget.__name__ != "refuse"  # it hides a method that this model lacks
    }
    if cls in RESULTS and is_dataclass(cls):
        names |= {field.name for field in fields(cls) if field.name[0] != "_"}
    assert names <= {name for base in cls.__mro__ for name in described(base, "Attributes")}


@pytest.mark.parametrize(
    "model",
    [
        ec.AutoForecaster(),
        ec.Chain([ec.Reservoir(10)]),
        ec.DirectForecaster(5),
        ec.EnhancedESN_FAN(),
        ec.ESN(20),
        ec.ESNClassifier(16),
        ec.FeatureModel([ec.Polynomial(2)]),
        ec.Fourier(),
        ec.LRNN(20, init="reservoir"),
        ec.NGRC(),
        ec.NGReservoir(),
        ec.Polynomial(),
        ec.Reservoir(10),
        ec.SpatialModel(1, 1, [ec.Polynomial(2)], lags=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_fitted_attributes_are_those_described(model):
    frame = pd.DataFrame(ec.datasets.lorenz96(100, dt=0.01, channels=5), columns=list("abcde"))
    if isinstance(model, ec.ESNClassifier):
        model.fit(frame, np.arange(100) % 2)
    elif hasattr(model, "predict"):  # only with a y does a forecaster get `feature_names_in_`
        model.fit(frame[:-1], frame[1:])
    else:
        model.fit(frame)
    fitted = {name for name in dir(model) if name[0] != "_" and name[-1] == "_"}
    if hasattr(model, "forecast"):  # data that needs mending leaves one
        fitted.add("report_")
    assert fitted == set(described(type(model), "Attributes"))
