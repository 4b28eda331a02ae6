"""mutmut's small changes of a function, and how to put one in place of the running function."""

import ast
import difflib
import importlib
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import libcst
from mutmut.mutation.file_mutation import create_mutations

from tools.measure.targets import ROOT

# Words with a space between them, or the comma that joins a list of names.
_PROSE = re.compile(r"[a-z] | [a-z]|^, $")


class Mutant(NamedTuple):
    file: Path
    # The function's name, after that of its class if it has one.
    names: tuple[str, ...]
    # Those of the innermost statement that holds the change.
    lines: range
    # The whole function, before and after the change.
    original: str
    changed: str

    def diff(self) -> str:
        title = f"# {self.file.relative_to(ROOT)}:{self.lines.start} {'.'.join(self.names)}"
        lines = difflib.unified_diff(self.original.splitlines(), self.changed.splitlines(), n=0)
        return "\n".join([title, *(each for each in list(lines)[2:] if each[0] != "@")])


def mutants_of(file: Path) -> Iterator[Mutant]:
    text = file.read_text(encoding="utf-8")
    module, mutations, *_ = create_mutations(str(file), text)
    tree = ast.parse(text)
    statements = [each for each in ast.walk(tree) if isinstance(each, ast.stmt)]
    spans = [range(each.lineno, (each.end_lineno or each.lineno) + 1) for each in statements]
    classes = [each for each in module.body if isinstance(each, libcst.ClassDef)]
    class_of = {method: each.name.value for each in classes for method in each.body.body}
    skipped = _builders_of_constants(tree)
    for each in mutations:
        function, at = each.contained_by_top_level_function, each.source_span
        if isinstance(function, libcst.FunctionDef) and function.name.value not in skipped and at:
            changed = function.deep_replace(each.original_node, each.mutated_node)
            assert isinstance(changed, libcst.FunctionDef)
            names = tuple(filter(None, [class_of.get(function), function.name.value]))
            lines = min((e for e in spans if at.start_line in e and at.end_line in e), key=len)
            yield Mutant(file, names, lines, *map(module.code_for_node, (function, changed)))


def _builders_of_constants(module: ast.Module) -> set[str]:
    """The private functions that only the module's top level calls.

    They have run before a mutant is installed, so like constants they are not mutated.
    """
    at_top, inside = set[str](), set[str]()
    for statement in module.body:
        nodes = list(ast.walk(statement))
        if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
            inside.update(each.id for each in nodes if isinstance(each, ast.Name))
        elif not any(isinstance(each, ast.Lambda) for each in nodes):
            called = (each.func for each in nodes if isinstance(each, ast.Call))
            at_top.update(each.id for each in called if isinstance(each, ast.Name))
    return {name for name in at_top - inside if name.startswith("_")}


def changes_only_wording(mutant: Mutant) -> bool:
    """Whether the one difference between the two functions is inside a literal with prose."""
    before, after = (list(ast.walk(ast.parse(code))) for code in (mutant.original, mutant.changed))
    if [type(node) for node in before] != [type(node) for node in after]:
        return False
    changed = [
        (old.value, new.value)
        for old, new in zip(before, after, strict=True)
        if isinstance(old, ast.Constant)
        and isinstance(new, ast.Constant)
        and old.value != new.value
    ]
    match changed:
        case [(str(old_text), str())]:
            return bool(_PROSE.search(old_text))
    return False


def _function(module: ModuleType, names: tuple[str, ...]) -> Any:
    found: Any = reduce(inspect.getattr_static, names, module)
    return inspect.unwrap(found)


def install(mutant: Mutant) -> None:
    """Change the running function's code, so that every reference to it runs the mutant."""
    name = ".".join(mutant.file.relative_to(ROOT / "src").with_suffix("").parts)
    module = importlib.import_module(name.removesuffix(".__init__"))
    code = mutant.changed
    if len(mutant.names) > 1:  # A method that calls super() compiles rightly only in a class.
        code = f"class {mutant.names[0]}:\n{textwrap.indent(code, '    ')}"
    defined = ModuleType("mutant")
    exec(code, vars(module), vars(defined))
    running, new = (_function(each, mutant.names) for each in (module, defined))
    for attribute in "__code__", "__defaults__", "__kwdefaults__":
        setattr(running, attribute, getattr(new, attribute))
