"""Compiles a template with a meter in every loop and around every expression, and runs it."""

import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

from jinja2 import Template, TemplateSyntaxError, UndefinedError, nodes, pass_context
from jinja2.visitor import NodeTransformer

from streamt_datahub.documents.limits import MIB
from streamt_datahub.project.macros import language
from streamt_datahub.project.macros.meter import OUTPUT_BYTES, MacroError, Meter
from streamt_datahub.project.macros.sandbox import Sandbox

_TEMPLATE_CHARACTERS = 4 * MIB
_STEPS_PER_TOKEN = 100

_SYNTAX_HINTS = {
    "end of template": ": a block or an expression is never closed",
    "unknown tag": ": a tag is unknown, or closes a block that is not open",
    "end of comment": ": a comment is never closed",
}

# Filters that no template can spell. Taking the context keeps Jinja from folding them away.
_VALUE, _TEXT, _BODY = "metered value", "metered text", "metered body"


def compile_template(source: str, meter: Meter) -> Callable[[dict[str, str]], str]:
    """A function from params to SQL. Both steps raise MacroError."""
    sandbox = Sandbox(meter)
    sandbox.globals |= {kind: partial(_placeholder, kind) for kind in ("source", "ref")}
    sandbox.filters |= {
        _VALUE: pass_context(lambda _, value: sandbox.admit(value)),
        _TEXT: pass_context(lambda _, value: sandbox.as_text(value)),
        _BODY: pass_context(lambda _, steps: meter.charge(steps)),
    }
    if len(source) > _TEMPLATE_CHARACTERS:
        raise MacroError(f"is longer than {_TEMPLATE_CHARACTERS // MIB} MiB, too much work")
    meter.restart()
    try:
        for _ in sandbox.lex(source):
            meter.charge(_STEPS_PER_TOKEN)
        tree = _Metering().visit(sandbox.parse(source))
        tree.set_environment(sandbox)
        return partial(_render, sandbox.from_string(tree), meter)
    except TemplateSyntaxError as error:
        raise MacroError(_syntax_problem(error), error.lineno) from None
    except (RecursionError, SyntaxError, MemoryError):  # Python's compiler gives up in three ways.
        raise MacroError("nests too deeply, or is not valid") from None
    except ValueError:
        raise MacroError("has a number or a name that cannot be read") from None


def _render(template: Template, meter: Meter, params: dict[str, str]) -> str:
    meter.restart()
    pieces, size = [], 0
    try:
        for piece in template.generate(params):
            size += len(piece.encode(errors="surrogatepass"))
            if size > OUTPUT_BYTES:
                raise MacroError(f"yields more than {OUTPUT_BYTES // MIB} MiB of SQL")
            pieces.append(piece)
    except Exception as error:  # A template can provoke any of them, and their text may quote it.
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == "<template>"]
        raise MacroError(_cause(error), lines[-1] if lines else 0) from None
    return "".join(pieces)


def _syntax_problem(error: TemplateSyntaxError) -> str:
    report = str(error.message).lower()
    hint = next((hint for sign, hint in _SYNTAX_HINTS.items() if sign in report), "")
    return f"has a syntax error{hint}"


def _cause(error: Exception) -> str:
    if isinstance(error, MacroError):
        return str(error)
    if isinstance(error, UndefinedError):
        return "uses an undefined variable, function or item; a variable needs a param or a default"
    if isinstance(error, RecursionError):
        return "calls itself or nests too deeply"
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
            toll = _through(_BODY, nodes.Const(steps, lineno=node.lineno))
            node.body.insert(0, nodes.ExprStmt(toll, lineno=node.lineno))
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
    if isinstance(node, nodes.Stmt) and not isinstance(node, language.STATEMENTS):
        problem = "uses include, import, extends, block or autoescape, which are not available"
    elif isinstance(node, nodes.Filter) and node.name not in language.FILTERS:
        problem = f"uses a filter that is not available; use {', '.join(sorted(language.FILTERS))}"
    elif isinstance(node, nodes.Test) and node.name not in language.TESTS:
        problem = "uses a test that is not available"
    else:
        return
    raise MacroError(problem, node.lineno)
