"""The rules of docs/architecture.md."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import echocast as ec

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
