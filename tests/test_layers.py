"""The rules of docs/architecture.md."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import numpy as np
import pytest

import echocast as ec
from echocast.engine.core import Engine
from echocast.engine.filtered import FilteredEngine
from echocast.long.core import Readouts

PACKAGE = Path(ec.__file__).parent


def test_cores_do_not_import_scikit_learn(python):
    cores = ", ".join(f"echocast.{path.parent.name}.core" for path in PACKAGE.glob("*/core.py"))
    script = f"import sys, {cores}, echocast.engine.tuning; print('sklearn' in sys.modules)"
    assert python(script) == "False"


def test_no_files_import_each_other():
    paths = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path
        for path in PACKAGE.rglob("*.py")
    }

    def imports(module):
        for node in ast.walk(ast.parse(paths[module].read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = resolve_name(
                    "." * node.level + (node.module or ""), module.rpartition(".")[0]
                )
                for alias in node.names:
                    own = f"{base}.{alias.name}"
                    options = [own, f"{own}.__init__", base, f"{base}.__init__"]
                    yield next((name for name in options if name in paths), "")

    graph = {module: set(imports(module)) for module in paths}
    assert set(TopologicalSorter(graph).static_order()) >= set(paths)  # raises on a cycle


@pytest.mark.parametrize("command", ["forecast", "backtest"])
def test_a_small_command_imports_no_slow_library(python, tmp_path, command):
    pd = pytest.importorskip("pandas")
    hours = pd.date_range("2020", periods=200, freq="h")
    load = np.sin(np.arange(200) * np.pi / 12) + np.random.default_rng(0).normal(0, 0.1, 200)
    pd.DataFrame({"ds": hours, "y": load}).to_csv(path := tmp_path / "load.csv", index=False)
    script = (
        "import sys; from echocast.cli import main; "
        "print(main(sys.argv[1:]), {'sklearn', 'scipy', 'joblib'} & set(sys.modules))"
    )
    assert python(script, command, path, "--horizon", 24).endswith("0 set()")


def test_loading_finds_every_core_of_an_auto_forecaster(python):
    script = "from echocast import AutoForecaster, core; print(*core._KINDS, sep='\\n')"
    cores = [Engine, FilteredEngine, Readouts]
    assert {core.kind for core in cores} <= set(python(script).splitlines())
