"""Finds the macro that a model names, and reports its faults against that model."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from streamt_datahub.base.errors import ExportError, Place, error_at
from streamt_datahub.base.system import as_typed, os_cause, real_path
from streamt_datahub.base.text import did_you_mean, quote
from streamt_datahub.documents.content import OVER_BUDGET, Budget, read_utf8
from streamt_datahub.documents.fields import Fields, shape_problem
from streamt_datahub.project.lint.params import check_params
from streamt_datahub.project.macros.meter import MacroError, Meter
from streamt_datahub.project.sql import looks_like_query

if TYPE_CHECKING:
    from streamt_datahub.project.macros.templates import Templates

_SUFFIX = ".sql.j2"
_NO_SQL = "the macro yields no SQL; a template is the query itself, not only {% macro %} blocks"

Params = tuple[tuple[str, str], ...]


class _Rendered(NamedTuple):
    sql: str
    size: int
    variables: frozenset[str]


class MacroLibrary:
    """One project's macros. Each is rendered once for each set of params."""

    def __init__(self, project_dir: Path, budget: Budget) -> None:
        self.folder = project_dir / "macros"
        self.budget = budget
        self.rendered: dict[tuple[str, Params], _Rendered] = {}
        # The model that is being read, and its macro's name.
        self.model: Fields
        self.name: str

    @cached_property
    def templates(self) -> "Templates":
        from streamt_datahub.project.macros.templates import Templates

        return Templates(self.read, Meter())

    def render(self, model: Fields) -> str:
        self.model, self.name = model, model.name("macro")
        if looks_like_query(self.name) and not os.path.isfile(self.folder / (self.name + _SUFFIX)):
            raise model.error("macro", "macro must name a template; write a query under sql")
        key = self.name, _read_params(model)
        if key not in self.rendered:
            self.rendered[key] = self.render_anew(dict(key[1]))
        sql, size, variables = self.rendered[key]
        if not self.budget.spend(size):
            raise model.error("macro", OVER_BUDGET)
        check_params(model, variables)
        if not sql or sql.isspace():
            model.warn(_NO_SQL, model.members["macro"])
        return sql

    def render_anew(self, params: dict[str, str]) -> _Rendered:
        try:
            rendering = self.templates.render(self.name + _SUFFIX, params)
        except MacroError as error:
            file = error.file or self.name + _SUFFIX
            template = "its template" if file == self.name + _SUFFIX else "a template that it uses"
            where = f", on line {error.line} of {template}," if error.line else ""
            problem = f"the macro {quote(self.name)}{where} {error}"
            places = self.model.place_of("macro"), Place(f"macros/{file}", error.line)
            raise error_at(self.model.path("macro"), problem, *places) from None
        if rendering is None:
            raise self.no_such_macro()
        size = len(rendering.sql.encode(errors="surrogatepass"))
        return _Rendered(rendering.sql, size, rendering.variables)

    def read(self, file: str) -> str | None:
        """The text of a template, or None if there is no such file."""
        name = quote(self.name)
        is_own = file == self.name + _SUFFIX
        subject = f"the template of {name}" if is_own else f"a template that {name} uses"
        path = self.folder / os.fsdecode(file.encode())
        is_plain = not file.startswith("/") and "\\" not in file and ":" not in file
        if not is_plain or not self.is_inside(path):
            subject = f"the macro {name}" if is_own else subject
            raise self.model.error("macro", f"{subject} leads out of the macros folder")
        try:
            os.lstat(path)
        except PermissionError as error:
            problem = f"cannot open the macros folder: {os_cause(error)}"
            raise self.model.error("macro", problem) from None
        except OSError:
            return None
        location = self.model.path("macro")
        return read_utf8(path, f"macros/{file}", location, self.budget, subject).decode()

    def is_inside(self, path: Path) -> bool:
        return real_path(self.folder, "project_dir") in real_path(path, "project_dir").parents

    def no_such_macro(self) -> ExportError:
        name = quote(self.name)
        if self.name.endswith(_SUFFIX):
            return self.model.error("macro", f"name the macro {name} without its {_SUFFIX}")
        try:
            files = os.listdir(self.folder)
        except OSError:
            files = []
        names = [as_typed(file).removesuffix(_SUFFIX) for file in files if file.endswith(_SUFFIX)]
        problem = f"the macros folder has no {_SUFFIX} file for the macro {name}"
        return self.model.error("macro", problem + did_you_mean(self.name, names))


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
