"""Checks that declarations have distinct names and that their dependencies form a pipeline."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import cast

from streamt_datahub.base.errors import error_at
from streamt_datahub.base.suggestions import did_you_mean, some_names
from streamt_datahub.base.text import quote
from streamt_datahub.project.declarations import Header, Model, Source
from streamt_datahub.project.sql import Dependency

Declarations = dict[str, Source | Model]
# A model's name, and what it depends on.
Dependencies = dict[str, tuple[Dependency, ...]]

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


def check_dependencies(named: Declarations, dependencies: Dependencies, skipped: bool) -> None:
    """`skipped` says that files were passed over, which an error's reader would not know."""
    for name, wanted in dependencies.items():
        for dependency in wanted:
            if problem := _dependency_problem(name, dependency, named):
                model = cast(Model, named[name])
                if skipped and dependency.name not in named and not problem.endswith("?"):
                    problem += _SKIPPED_FILES
                raise error_at(model.header.location, problem, model.inputs_place)
    _refuse_cycle(named, dependencies)


def _dependency_problem(reader: str, dependency: Dependency, named: Declarations) -> str | None:
    kind, name = dependency
    target = named.get(name)
    if target is None:
        return _unknown(dependency, named)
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


def _unknown(dependency: Dependency, named: Declarations) -> str:
    noun, wanted = ("source", Source) if dependency.kind == "source" else ("model", Model)
    problem = f"there is no {noun} named {quote(dependency.name)}"
    candidates = {name: found for name, found in named.items() if isinstance(found, wanted)}
    for name, candidate in candidates.items():
        if candidate.topic == dependency.name:
            return f"{problem}; that is the topic of {quote(name)}, so use this name"
    return problem + did_you_mean(dependency.name, candidates)


def _refuse_cycle(named: Declarations, dependencies: Dependencies) -> None:
    # Sorted, so that of several cycles the same one is named whatever the order of declarations.
    reads = {name: [each.name for each in dependencies[name]] for name in sorted(dependencies)}
    try:
        TopologicalSorter(reads).prepare()
    except CycleError as error:
        members = error.args[1][:0:-1]
        start = members.index(min(members))
        members = members[start:] + members[:start]
        header = named[members[0]].header
        problem = f"these models form a cycle, each reading the next: {some_names(members)}"
        raise error_at(header.location, problem, header.place) from None
