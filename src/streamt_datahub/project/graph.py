"""Checks that declarations have distinct names and that their dependencies form a pipeline."""

import re
from collections.abc import Iterable
from typing import cast

from streamt_datahub.base.errors import ExportError, error_at
from streamt_datahub.base.text import did_you_mean, quote, some_names
from streamt_datahub.project.declarations import Header, Model, Source
from streamt_datahub.project.sql import Dependency

Declarations = dict[str, Source | Model]
# A model's name, and what it depends on.
Dependencies = dict[str, tuple[Dependency, ...]]

# Far above what projects have, and an alias can repeat thousands of them in a few bytes.
MOST_DEPENDENCIES = 1_000_000
# A name that runs past the end of its placeholder holds SQL, which no message may quote.
_RUNAWAY_NAME = r"\}\}|\{\{|\)[\s-]*\}|[\r\n]|'.*'"
_SKIPPED_FILES = "; only .yml and .yaml files directly in sources and models are read"


def by_name(declarations: Iterable[Source | Model]) -> Declarations:
    named: Declarations = {}
    for declared in declarations:
        header = declared.header
        first = named.setdefault(header.name, declared)
        if first is not declared:
            problem = _name_clash(first.header, header)
            raise error_at(header.location, problem, header.place, first.header.place)
    return named


def _name_clash(first: Header, second: Header) -> str:
    where = "" if first.place.file == second.place.file else " of another file"
    clash = "is declared twice" if first.location == second.location else "is also a source's name"
    return (
        f"{quote(second.name)} {clash}, first on line {first.place.line}{where}; rename one, "
        "since sources and models share one set of names"
    )


def too_many_dependencies(model: Model) -> ExportError:
    problem = f"the project's models have more than {MOST_DEPENDENCIES:,} dependencies in all"
    return error_at(model.header.location, problem, model.inputs_place)


def check_dependencies(named: Declarations, dependencies: Dependencies, skipped: bool) -> None:
    """`skipped` says that files were passed over, which an error's reader would not know."""
    # Most models follow all that they read. Those are in order, and can be in no cycle.
    readable = {("source", name) for name in named.keys() - dependencies.keys()}
    others = {}
    for name, wanted in dependencies.items():
        model = cast(Model, named[name])
        if readable.issuperset(wanted):
            if model.materialized != "sink":
                readable.add(("ref", name))
            continue
        others[name] = wanted
        for dependency in wanted:
            if problem := _dependency_problem(name, dependency, named):
                if skipped and dependency[1] not in named and not problem.endswith("?"):
                    problem += _SKIPPED_FILES
                raise error_at(model.header.location, problem, model.inputs_place)
    _refuse_cycle(named, others)


def _dependency_problem(reader: str, dependency: Dependency, named: Declarations) -> str | None:
    kind, name = dependency
    target = named.get(name)
    if target is None:
        return _unknown(kind, name, named)
    if isinstance(target, Source):
        if kind == "source":
            return None
        return (
            f"{quote(name)} is a source, not a model; write {quote(f'- source: {name}')} under "
            "from, or source() in SQL"
        )
    if kind == "source":
        return f"{quote(name)} is a model, not a source; use ref"
    if name == reader:
        return f"{quote(name)} depends on itself, which is a cycle"
    if target.materialized == "sink":
        return f"{quote(name)} is a sink, which has no topic to read; depend on its input instead"
    return None


def _unknown(kind: str, name: str, named: Declarations) -> str:
    if re.search(_RUNAWAY_NAME, name):
        return "a quote inside source() or ref() is not closed where the name ends; close it"
    noun, wanted = ("source", Source) if kind == "source" else ("model", Model)
    problem = f"there is no {noun} named {quote(name)}"
    candidates = {key: found for key, found in named.items() if isinstance(found, wanted)}
    for key, candidate in candidates.items():
        if candidate.topic == name:
            return f"{problem}; that is the topic of {quote(key)}, so use this name"
    return problem + did_you_mean(name, candidates)


def _refuse_cycle(named: Declarations, dependencies: Dependencies) -> None:
    if members := _find_cycle(dependencies):
        start = members.index(min(members))
        members = members[start:] + members[:start]
        header = named[members[0]].header
        problem = f"these models form a cycle, each reading the next: {some_names(members)}"
        raise error_at(header.location, problem, header.place)


def _find_cycle(dependencies: Dependencies) -> list[str]:
    """A depth-first search without recursion, since a chain may have any length."""
    unvisited = dict(dependencies)
    # Sorted, so that of several cycles the same one is named whatever the order of declarations.
    for start in sorted(dependencies):
        path = {start: iter(unvisited.pop(start))} if start in unvisited else {}
        while path:
            for _, name in path[next(reversed(path))]:
                if name in path:
                    return list(path)[list(path).index(name) :]
                if name in unvisited:
                    path[name] = iter(unvisited.pop(name))
                    break
            else:
                path.popitem()
    return []
