"""Keys: what a change writes in a project's files, and we had to pass over."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from streamt_datahub.base.contents import KIND_OF_SECTION, PartId
from streamt_datahub.base.errors import Place, without_position
from streamt_datahub.flink_types import parse
from streamt_datahub.model import Dataset, Job, JobId, Pipeline
from streamt_datahub.review.changes import part_of
from streamt_datahub.review.findings import Fact, Finding, Rule, Wording
from streamt_datahub.review.lineage import Lineage, Node
from streamt_datahub.review.versions import Versions

MISSPELT_KEY = Rule(
    "misspelt-key",
    meaning="A change adds a key that is a letter or two away from one that streamt knows. What "
    "stands under it was not checked, and streamt refuses a project with an unknown key. In a "
    "sink's `config`, it is a key one letter away from one that decides what is written and where. "
    "Kafka Connect ignores such a key without an error.",
    fix="correct the key's spelling",
    wording=Wording("a key of {part} is probably meant to be {text}, and was not checked"),
    in_diff="not checked",
)
UNREADABLE_KEY = Rule(
    "unreadable-key",
    meaning="A change leaves a test, an assertion, a file of tests, a mask, `event_time`, "
    "`primary_key` or an exposure's `columns` in a form that we cannot read. The project still "
    "builds without it, so a fault in it would go unseen.",
    fix="correct what the message names",
    wording=Wording("something in {part} was not checked: {text}"),
    in_diff="not checked",
)
UNKNOWN_TYPE = Rule(
    "unknown-type",
    meaning="A change declares a column with a type that we do not know as one of Flink's, in a "
    "source that a job reads or in an enforced contract. Nothing that depends on the type was "
    "checked, and if it is misspelt, Flink refuses the job.",
    fix="write the type as Flink does, such as STRING, BIGINT or TIMESTAMP(3)",
    wording=Wording("the type {text} of {columns} in {dataset} is not known, and was not checked"),
    in_diff="not checked",
)

# These bear on no finding, or have a rule of their own.
_NOT_REPORTED = ("owners", "url", "the schema")


class _Unread(NamedTuple):
    rule: Rule
    # The key that was meant, the warning's message, or the type.
    text: str
    # What tells it from others of its part: a key, a word of the warning, or the type's column.
    detail: str
    part: PartId
    place: Place


def unread_keys(versions: Versions) -> Iterator[Finding]:
    by_id = {each.id: each for each in versions.before.pipelines}
    by_path = {each.path: each for each in versions.before.pipelines}
    for project in versions.after.pipelines:
        old = by_id.get(project.id) or by_path.get(project.path)
        if not project.contents or not project.datasets or (old and not old.contents):
            continue
        if found := list(_newly_unread(old, project)):
            nodes: list[Node] = [*project.declarations(), *project.jobs.values()]
            declared = {part_of(each): each for each in nodes if each.name}
            first = min(project.datasets.values(), key=lambda each: (not each.name, each.id))
            yield from (_finding(each, project, declared, first, versions.after) for each in found)


def _unread(project: Pipeline) -> Iterator[_Unread]:
    faulty = [each for each in project.warnings if each.cause == "faulty-key"]
    # The loader has already named a misspelling at each of these places.
    places = {place for each in faulty for place in each._places}
    for part, (*_, misspelt) in (project.contents or {}).items():
        for meant, place in misspelt:
            if place not in places:
                yield _Unread(MISSPELT_KEY, meant, meant, part, place)
    yield from _unknown_types(project)
    for warning in faulty:
        if warning.subject not in _NOT_REPORTED:
            section, _, name = warning.location.partition("/")
            message, detail = without_position(warning.message), warning.subject.split()[-1]
            part = KIND_OF_SECTION.get(section, "project") if name else "project", name
            yield _Unread(UNREADABLE_KEY, message, detail, part, warning._places[0])


def _unknown_types(project: Pipeline) -> Iterator[_Unread]:
    """Only the types that a job or a contract relies on."""
    jobs = (each for each in project.jobs.values() if each.kind in ("flink", "kafka_streams"))
    read = {key for job in jobs for key in job.inputs}
    for dataset in project.declarations():
        if dataset.id in read if dataset.is_source else dataset.contract == "enforced":
            for column in dataset.declared:
                text = None if column.is_proctime else column.type
                if text and column.place and parse(text) is None:
                    yield _Unread(UNKNOWN_TYPE, text, column.name, part_of(dataset), column.place)


def _newly_unread(old: Pipeline | None, new: Pipeline) -> Iterator[_Unread]:
    """They are counted by their texts, so that one is not new merely since its part is renamed."""
    before = [each for each in _unread(old) if not _is_edited(each, old, new)] if old else []
    left, parts = Counter(each.text for each in before), {each.part for each in before}
    for each in sorted(_unread(new), key=lambda each: (each.part not in parts, each[1:])):
        left[each.text] -= 1
        if left[each.text] < 0:
            yield each


def _is_edited(unread: _Unread, old: Pipeline, new: Pipeline) -> bool:
    """Whether it is a whole file that could not be read, and that file has changed."""
    part: PartId = "file", unread.place.file
    before, after = ((each.contents or {}).get(part) for each in (old, new))
    return bool(before and after and before.data != after.data)


def _finding(
    unread: _Unread,
    project: Pipeline,
    declared: dict[PartId, Node],
    first: Dataset,
    lineage: Lineage,
) -> Finding:
    """A finding needs a topic, so one about a whole file has the project's first."""
    rule, text, detail, (kind, name), place = unread
    reader = declared.get((kind, name), first)
    if kind == "test":
        key = JobId(project.id, f"test.{name}")
        test = Job(key, name, "test", None, (), (), location=f"tests/{name}", place=place)
        reader = lineage.tests.get(key, test)
    if isinstance(reader, Dataset):
        dataset = reader
    else:
        topics = [reader.own_topic] if reader.own_topic else reader.inputs
        dataset = project.datasets[topics[0]] if topics else first
    is_of_a_file = reader is first and part_of(first) != (kind, name)
    facts: dict[str, Fact] = {"part": place.file if is_of_a_file else reader, "text": text}
    found = Finding(rule, dataset, reader, facts=facts, place=place, project=project)
    if rule is UNKNOWN_TYPE:
        return found._replace(columns=(detail,))
    return found._replace(detail=detail)


IN_ONE_VERSION = ()
BETWEEN_VERSIONS = (unread_keys,)
