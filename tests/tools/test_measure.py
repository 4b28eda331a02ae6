"""The measuring tools, which CI does not run, still fit the code that they measure."""

import ast

import pytest

from tests.support import streamt
from tools.measure import synthetic
from tools.measure.shapes import SHAPES
from tools.measure.targets import PACKAGE, ROOT, TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_mutation_target_names_code_and_tests_that_exist(name):
    target = TARGETS[name]
    patterns = [f"{PACKAGE}/{each}" for each in target.sources]
    patterns += [f"tests/{each}" for each in target.tests]
    assert [pattern for pattern in patterns if not any(ROOT.glob(pattern))] == []


def test_the_fuzzer_imports_what_exists():
    """It cannot be imported itself, since atheris lives in its own environment."""
    tree = ast.parse((ROOT / "tools/measure/fuzz.py").read_bytes())
    (imports,) = (node.body for node in tree.body if isinstance(node, ast.With))
    exec(compile(ast.Module(imports, []), "fuzz", "exec"), {})


@pytest.mark.parametrize("drops_a_column", [False, True])
def test_the_benchmarks_change_breaks_the_next_project(tmp_path, drops_a_column):
    synthetic.write_workspace(tmp_path / "old", 3, 60, drops_a_column=False)
    synthetic.write_workspace(tmp_path / "new", 3, 60, drops_a_column)
    outcome = streamt(tmp_path, "datahub", "diff", "old", "new", "--fail-on", "breaking")
    assert (outcome.status, b"team_1" in outcome.stdout) == (drops_a_column, drops_a_column)


@pytest.mark.parametrize("name", SHAPES)
def test_a_shape_gives_its_exit_status(tmp_path, name):
    words = map(str, SHAPES[name].write(tmp_path, 10))
    assert streamt(tmp_path, "datahub", *words).status == SHAPES[name].status
