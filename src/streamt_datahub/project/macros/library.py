"""Finds the macro that a model names, and reports its faults against that model."""

import os
from collections.abc import Callable
from pathlib import Path

from streamt_datahub.base.diagnostic import Place
from streamt_datahub.base.errors import error_at
from streamt_datahub.base.suggestions import did_you_mean
from streamt_datahub.base.system import as_typed
from streamt_datahub.base.text import quote
from streamt_datahub.documents.content import read_utf8
from streamt_datahub.documents.fields import Fields, shape_problem
from streamt_datahub.documents.limits import OVER_BUDGET, Budget
from streamt_datahub.project.macros.meter import MacroError, Meter

_SUFFIX = ".sql.j2"

Params = tuple[tuple[str, str], ...]


class MacroLibrary:
    """One project's macros. Each is compiled once, and rendered once for each set of params."""

    def __init__(self, project_dir: Path, budget: Budget) -> None:
        self.folder = project_dir / "macros"
        self.budget = budget
        self.meter = Meter()
        self.templates: dict[str, Callable[[dict[str, str]], str]] = {}
        self.rendered: dict[tuple[str, Params], tuple[str, int]] = {}

    def render(self, model: Fields) -> str:
        name, params = model.name("macro"), _read_params(model)
        try:
            if name not in self.templates:
                self.templates[name] = self.load(name, model)
            if (name, params) not in self.rendered:
                sql = self.templates[name](dict(params))
                self.rendered[name, params] = sql, len(sql.encode(errors="surrogatepass"))
        except MacroError as error:
            where = f", on line {error.line} of its template," if error.line else ""
            problem = f"the macro {quote(name)}{where} {error}"
            template = Place(f"macros/{name}{_SUFFIX}", error.line)
            model_place = model.place_of("macro")
            raise error_at(model.path("macro"), problem, model_place, template) from None
        sql, size = self.rendered[name, params]
        if not self.budget.spend(size):
            raise model.error("macro", OVER_BUDGET)
        return sql

    def load(self, name: str, model: Fields) -> Callable[[dict[str, str]], str]:
        from streamt_datahub.project.macros.templates import compile_template

        path = self.folder / os.fsdecode(f"{name}{_SUFFIX}".encode())
        is_plain = not name.startswith("/") and "\\" not in name and ":" not in name
        if not is_plain or _real(self.folder) not in _real(path).parents:
            raise model.error("macro", f"the macro {quote(name)} leads out of the macros folder")
        if not os.path.lexists(path):
            if name.endswith(_SUFFIX):
                raise model.error("macro", f"name the macro {quote(name)} without its {_SUFFIX}")
            problem = f"the macros folder has no {_SUFFIX} file for the macro {quote(name)}"
            raise model.error("macro", problem + did_you_mean(name, self.names()))
        file, subject = f"macros/{name}{_SUFFIX}", f"the template of {quote(name)}"
        content = read_utf8(path, file, model.path("macro"), self.budget, subject)
        return compile_template(content.decode(), self.meter)

    def names(self) -> list[str]:
        try:
            files = os.listdir(self.folder)
        except OSError:
            return []
        return [as_typed(file).removesuffix(_SUFFIX) for file in files if file.endswith(_SUFFIX)]


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _read_params(model: Fields) -> Params:
    params = []
    for key, node in (model.get("params", dict) or {}).items():
        if key in ("source", "ref"):
            problem = f"a param named {key} would hide the function {key}(); rename it"
        elif node.value is None:
            continue
        elif type(node.value) is not str:
            problem = shape_problem("each param", node, "text")
        else:
            params.append((key, node.value))
            continue
        raise error_at(model.path("params"), problem, node.place(model.file))
    return tuple(params)
