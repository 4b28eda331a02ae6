"""Renders the macro that a model names, and reports its faults against that model.

Templates are compiled with a meter in every loop and around every expression.
"""

import os
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import (
    BaseLoader,
    Environment,
    Template,
    TemplateNotFound,
    TemplateSyntaxError,
    UndefinedError,
    nodes,
    pass_context,
)
from jinja2.visitor import NodeTransformer

from streamt_datahub.base.errors import ExportError, Place, error_at
from streamt_datahub.base.system import as_typed, conflict_line, os_cause, real_path
from streamt_datahub.base.text import did_you_mean, quote
from streamt_datahub.documents.content import MIB, OVER_BUDGET, Budget, read_utf8
from streamt_datahub.documents.fields import Fields, shape_problem
from streamt_datahub.project.lint import check_params
from streamt_datahub.project.sandbox import (
    FILTERS,
    OUTPUT_BYTES,
    STATEMENTS,
    TESTS,
    MacroError,
    Meter,
    Sandbox,
)
from streamt_datahub.project.sql import looks_like_query

_SUFFIX = ".sql.j2"
_NO_SQL = "the macro yields no SQL; a template is the query itself, not only {% macro %} blocks"

Params = tuple[tuple[str, str], ...]

_TEMPLATE_CHARACTERS = 4 * MIB
_STEPS_PER_TOKEN = 100
_STEPS_PER_FILE = 2000
_STEPS_PER_IMPORT = 64
_LONGEST_PATH = 1024

_SYNTAX_HINTS = {
    "end of template": ": a block or an expression is never closed",
    "unknown tag": ": a tag is unknown, or closes a block that is not open",
    "end of comment": ": a comment is never closed",
}

# Filters that no template can spell. Taking the context keeps Jinja from folding them away.
_VALUE, _TEXT, _BODY = "metered value", "metered text", "metered body"


class Rendering(NamedTuple):
    sql: str
    size: int
    # Each variable that the macro's templates mention, on any branch.
    variables: frozenset[str]


class MacroLibrary:
    """One project's macros. Each is rendered once for each set of params."""

    def __init__(self, project_dir: Path, budget: Budget, texts: dict[str, str]) -> None:
        self.folder = project_dir / "macros"
        self.budget = budget
        self.templates = Templates(self.read, Meter())
        self.rendered: dict[tuple[str, Params], Rendering] = {}
        # Gets the text of each template that is read.
        self.texts = texts
        # The model that is being read, and its macro's name.
        self.model: Fields
        self.name: str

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
            model.warn(_NO_SQL, model.members["macro"], "empty-macro")
        return sql

    def render_anew(self, params: dict[str, str]) -> Rendering:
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
        return rendering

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
        content = read_utf8(path, f"macros/{file}", location, self.budget, subject)
        return self.texts.setdefault(file, content.decode())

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


class _Compiled(NamedTuple):
    template: Template
    statements: int
    variables: frozenset[str]


class Templates(BaseLoader):
    """A project's templates, each compiled once. Every fault is a MacroError.

    `read` gives the text of a file under macros/, or None if there is no such file.
    """

    def __init__(self, read: Callable[[str], str | None], meter: Meter) -> None:
        self.read, self.meter = read, meter
        self.compiled: dict[str, _Compiled] = {}
        # What the present rendering has imported, and how many params each import copies.
        self.imported: dict[str, _Compiled] = {}
        self.param_count = 0
        self.sandbox = sandbox = Sandbox(meter)
        sandbox.loader = self
        sandbox.globals |= {kind: partial(_placeholder, kind) for kind in ("source", "ref")}
        sandbox.filters |= {
            _VALUE: pass_context(lambda _, value: sandbox.admit(value)),
            _TEXT: pass_context(lambda _, value: sandbox.as_text(value)),
            _BODY: pass_context(lambda _, steps: meter.charge(steps)),
        }

    def render(self, file: str, params: dict[str, str]) -> Rendering | None:
        """Render a template, or return None if there is no such file."""
        if file not in self.compiled:
            self.meter.restart()
            if not self.compile(file):
                return None
        self.meter.restart()
        self.imported, self.param_count = {}, len(params)
        macro = self.compiled[file]
        pieces, size = [], 0
        try:
            for piece in macro.template.generate(params):
                size += len(piece.encode(errors="surrogatepass"))
                if size > OUTPUT_BYTES:
                    raise MacroError(f"yields more than {OUTPUT_BYTES // MIB} MiB of SQL")
                pieces.append(piece)
        except ExportError:
            raise
        except Exception as error:  # A template can provoke any, and their text may quote it.
            raise self.located(error) from None
        imported = [each.variables for each in self.imported.values()]
        variables = macro.variables.union(*imported) if imported else macro.variables
        return Rendering("".join(pieces), size, variables)

    def load(self, environment: Environment, name: Any, globals: Any = None) -> Template:
        """Give Jinja the template of an import or an include."""
        self.meter.charge(_STEPS_PER_IMPORT + self.param_count)
        if type(self.sandbox.admit_data(name)) is not str or len(name) > _LONGEST_PATH:
            raise TemplateNotFound("")
        file = "/".join(part for part in name.split("/") if part not in ("", "."))
        if ".." in file.split("/"):
            raise MacroError("imports or includes a file outside the macros folder")
        if file not in self.compiled:
            with self.meter.separate_allowance():
                self.meter.charge(_STEPS_PER_FILE)
                if not self.compile(file):
                    raise TemplateNotFound("")
        found = self.compiled[file]
        self.meter.charge(found.statements)
        if file not in self.imported:
            # Jinja keeps what an import defines, through which one model could change the next.
            found.template._module = None
            self.imported[file] = found
        return found.template

    def compile(self, file: str) -> bool:
        source = self.read(file)
        if source is None:
            return False
        try:
            self.compiled[file] = _compile(source, file, self.sandbox)
        except MacroError as error:
            raise MacroError(str(error), error.line, file) from None
        return True

    def located(self, error: Exception) -> MacroError:
        """The fault, at the last line of a template that was running."""
        if isinstance(error, MacroError) and error.file:
            return error
        places = [(0, "")] + [
            (line, file)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if (file := frame.f_code.co_filename[1:-1]) in self.compiled
        ]
        return MacroError(_cause(error), *places[-1])


def _compile(source: str, file: str, sandbox: Sandbox) -> _Compiled:
    if len(source) > _TEMPLATE_CHARACTERS:
        raise MacroError(f"is longer than {_TEMPLATE_CHARACTERS // MIB} MiB, too much work")
    if line := conflict_line(source):
        raise MacroError("still has the markers of a merge conflict; resolve it", line)
    try:
        for _ in sandbox.lex(source):
            sandbox.meter.charge(_STEPS_PER_TOKEN)
        tree = _Metering().visit(sandbox.parse(source))
        tree.set_environment(sandbox)
        code = sandbox.compile(tree, filename=f"<{file}>")
        return _Compiled(
            Template.from_code(sandbox, code, sandbox.make_globals(None)),
            sum(1 for _ in tree.find_all(nodes.Stmt)),
            frozenset(name.name for name in tree.find_all(nodes.Name)),
        )
    except TemplateSyntaxError as error:
        raise MacroError(_syntax_problem(error), error.lineno) from None
    except (RecursionError, SyntaxError, MemoryError):  # Python's compiler gives up in three ways.
        raise MacroError("nests too deeply, or is not valid") from None
    except ValueError:
        raise MacroError("has a number or a name that cannot be read") from None


def _syntax_problem(error: TemplateSyntaxError) -> str:
    report = str(error.message).lower()
    hint = next((hint for sign, hint in _SYNTAX_HINTS.items() if sign in report), "")
    return f"has a syntax error{hint}"


def _cause(error: Exception) -> str:
    if isinstance(error, MacroError):
        return str(error)
    if isinstance(error, TemplateNotFound):
        return "imports or includes a file that the macros folder lacks; give its whole name"
    if isinstance(error, UndefinedError):
        return "uses an undefined variable, function or item; a variable needs a param or a default"
    if isinstance(error, RecursionError):
        return "calls itself, imports itself or nests too deeply"
    return "applies an operation to a value that it does not fit; params are always text"


def _placeholder(kind: str, /, *args: Any, **kwargs: Any) -> str:
    name = str(args[0]) if len(args) == 1 and not kwargs else ""
    if not name.strip() or type(args[0]) not in (str, int):
        raise MacroError(f"calls {kind}() with something other than one name")
    quote = "'" if '"' in name else '"'
    if quote in name:
        raise MacroError(f"calls {kind}() with a name that holds both kinds of quote")
    return f"{{{{ {kind}({quote}{name}{quote}) }}}}"


class _Metering(NodeTransformer):
    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        _refuse_unlisted(node)
        self.generic_visit(node)
        if isinstance(node, nodes.CallBlock):
            node.call = node.call.node  # type: ignore[assignment]  # Jinja needs the bare call.
        if isinstance(node, (nodes.For, nodes.Macro, nodes.CallBlock)):
            steps = 1 + sum(1 for _ in node.find_all(nodes.Stmt))
            charge = _through(_BODY, nodes.Const(steps, lineno=node.lineno))
            node.body.insert(0, nodes.ExprStmt(charge, lineno=node.lineno))
        if isinstance(node, (nodes.Output, nodes.Concat)):
            node.nodes = [_through(_TEXT, child) for child in node.nodes]
        return _through(_VALUE, node) if _is_value(node) else node


def _is_value(node: nodes.Node) -> bool:
    is_target = getattr(node, "ctx", "load") != "load" or isinstance(node, nodes.NSRef)
    is_fragment = isinstance(node, (nodes.Slice, nodes.TemplateData))
    return isinstance(node, nodes.Expr) and not is_target and not is_fragment


def _through(name: str, node: Any) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


def _refuse_unlisted(node: nodes.Node) -> None:
    if isinstance(node, nodes.Stmt) and not isinstance(node, STATEMENTS):
        problem = "uses extends, block or autoescape, which are not available"
    elif isinstance(node, nodes.Filter) and node.name not in FILTERS:
        problem = f"uses a filter that is not available; use {', '.join(sorted(FILTERS))}"
    elif isinstance(node, nodes.Test) and node.name not in TESTS:
        problem = "uses a test that is not available"
    else:
        return
    raise MacroError(problem, node.lineno)
