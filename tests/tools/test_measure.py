"""The measuring tools, which CI does not run, still fit the code that they measure."""

import ast

import pytest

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
