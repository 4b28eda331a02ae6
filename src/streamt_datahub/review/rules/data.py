"""Classified data: where it newly flows or must not go, and a class that is lowered or lost."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import cast

from streamt_datahub.base.class_names import PROTECTED
from streamt_datahub.model import ERROR_JOB_KINDS, ColumnRef, Dataset, Job, JobId
from streamt_datahub.review.data.flows import Flow, find_new_flows
from streamt_datahub.review.data.forbidden import find_violations
from streamt_datahub.review.data.lost import Lowered, find_lowered, find_unattached
from streamt_datahub.review.data.roots import TracedChange
from streamt_datahub.review.findings import Fact, Finding, OwnWords, Rule, Wording
from streamt_datahub.review.lineage import Lineage, Node, NodeId, name_of
from streamt_datahub.review.versions import Versions

_HOLDS = "{columns} of {dataset} {holds} {level}{with_data_of}{origins}"
_FORBIDDEN = (
    "{columns} of {dataset} is {level}, which is forbidden in the {kind} {name}{spelt}{misspelling}"
)

NEW_FLOW = Rule(
    "new-flow",
    meaning="Data of the class `confidential` or above newly reaches a sink's destination, an "
    "exposure or another project without a mask. That includes another origin in a column that "
    "flowed before, another host, account or bucket behind the same name, and an exposure with "
    "another owner or type. A rename is no new flow, nor is a class given to data that flowed.",
    fix="mask the column or leave it out, or have its owner agree and accept this finding",
    wording=Wording(_HOLDS, "{now_reads} it unmasked"),
    in_diff="sensitive",
    variants={
        "sink": Wording(_HOLDS, "{now_writes} it unmasked to {target}"),
        "address": Wording(
            _HOLDS, "{now_writes} it unmasked to {target}, on another host, account or bucket"
        ),
        "settings": Wording(
            _HOLDS,
            "has another configuration and no known destination, so it may now write it elsewhere",
            "give the sink's destination under sinks in datahub.yml, or check where it writes and "
            "accept this finding",
        ),
        "reader": Wording(_HOLDS, "{now_reads} it unmasked, as it has another owner or type"),
        "access": Wording(_HOLDS, "reads that topic from another project, so its team can see it"),
    },
)
FLOW_TO_ERROR_TOPIC = Rule(
    "flow-to-error-topic",
    meaning="Data of the class `confidential` or above newly reaches a sink's dead letter queue or "
    "the failure topic of continuous tests without a mask. A queue gets the whole record as it was "
    "before the sink's transforms and masks, and a test copies each offending value.",
    fix="mask the column or leave it out in a model that the sink reads, since no transform "
    "applies to a dead letter, or have its owner agree and accept this finding",
    wording=Wording(_HOLDS, "{now_writes} it unmasked to {target} when a record fails"),
    in_diff="sensitive",
    variants={
        "test": Wording(
            _HOLDS,
            "{now_writes} its offending values to {target}",
            "test another column, give custom_sql another detail_column, or have the column's "
            "owner agree and accept this finding",
        )
    },
)
WEAKER_MASK = Rule(
    "weaker-mask",
    meaning="Classified data leaves under a weaker mask than before. From the strongest to the "
    "weakest, the methods are `null`, `redact`, `hash` or `tokenize`, and `partial`.",
    fix="keep the stronger method, or have the column's owner agree and accept this finding",
    wording=Wording(_HOLDS, "now gets it masked by {mask} in place of {earlier_mask}"),
    in_diff="sensitive",
    variants={
        "errors": Wording(
            _HOLDS, "now writes it to {target} masked by {mask} in place of {earlier_mask}"
        )
    },
)
LOWERED_CLASS = Rule(
    "lowered-class",
    meaning="A column has a lower class than it had, or than the data that flows into it, or a "
    "column whose class was lowered gains another classified origin or is computed in another way.",
    fix="keep the class, or have the data's owner agree and accept this finding",
    wording=Wording("{columns} of {dataset} is lowered from {level} to {lowered_to}"),
    in_diff="sensitive",
    variants={
        "origin": Wording(
            "{columns} of {dataset} is declared {lowered_to}, and now holds {level} data of "
            "{origins}",
            fix="leave that data out or raise the class, or have its owner agree and accept this "
            "finding",
        ),
        "recomputed": Wording(
            "{columns} of {dataset} is declared {lowered_to}, and is now computed in another way "
            "from {level} data of {origins}",
            fix="raise the class, or have the data's owner agree that the new value is harmless "
            "too and accept this finding",
        ),
    },
)
UNATTACHED_CLASS = Rule(
    "unattached-class",
    meaning="A class is given to a column that neither the topic nor an input has, so it "
    "classifies nothing. The name is misspelt, or the column was renamed without its class.",
    fix="give the class to the column's present name, or remove it if the column is gone",
    wording=Wording(
        "the class {level} is given to {columns}, which {dataset} does not have",
        suggests_column=True,
    ),
    in_check="warning",
    in_diff="sensitive",
)
UNKNOWN_TOPICS = Rule(
    "unknown-topics",
    meaning="A sink's own `topics` or `topics.regex` holds a variable without a value, or a "
    "pattern that cannot be run here, so it may read any topic with classified data.",
    fix="remove topics and topics.regex and list the inputs under from, or give the variable a "
    "value under variables in datahub.yml",
    wording=Wording("it is not known which topics {reader} reads, and some hold classified data"),
    in_check="warning",
    in_diff="sensitive",
)
FORBIDDEN_FLOW = Rule(
    "forbidden-flow",
    meaning="Unmasked data reaches, or may reach, a platform, project, dataset or exposure for "
    "which `forbid` in streamt-review.yml names its class or a lower one.",
    fix="leave the column out or mask it before it gets there",
    wording=Wording(_FORBIDDEN, "{takes} it unmasked {to} {place}{as_column}{renamed}"),
    in_check="error",
    in_diff="sensitive",
    variants={
        "exposure": Wording(_FORBIDDEN, "{takes} it unmasked"),
        "unknown-place": Wording(
            _FORBIDDEN,
            "{takes} it unmasked to a destination that is not known",
            "leave the column out or mask it or, if the sink writes elsewhere, give its "
            "destination under sinks in datahub.yml",
        ),
        "origin": Wording(_FORBIDDEN),
    },
)
UNKNOWN_PLACE = Rule(
    "unknown-place",
    meaning="An entry of `forbid` names no place of these projects, and its name is close to that "
    "of one. If the two differ only in case or by one letter, the entry counts for that place. "
    "Otherwise it forbids nothing.",
    fix="correct the name in streamt-review.yml",
    wording=Wording("{problem}"),
    in_check="warning",
)


def new_flows(versions: Versions) -> Iterator[Finding]:
    change = TracedChange(versions)
    yield from (_flow(versions.after, each) for each in find_new_flows(change))
    yield from (_lowered(versions.after, each) for each in find_lowered(change))


def unattached_classes(lineage: Lineage) -> Iterator[Finding]:
    for holder, dataset, path, level, is_certain in find_unattached(lineage):
        if is_certain:
            data = {"column": path, "classification": level, "certain": True}
            place, facts = holder.class_places.get(path), {"level": OwnWords(level)}
            yield Finding(
                UNATTACHED_CLASS, dataset, holder, (path,), facts=facts, place=place, data=data
            )


def unknown_topics(lineage: Lineage) -> Iterator[Finding]:
    sinks = [job for job in lineage.jobs.values() if job.target and not job.target.has_known_topics]
    held = (
        (e for each in lineage.datasets.values() for e in each.classified.values()) if sinks else ()
    )
    levels = {each.level for each in held if not each.is_masked}
    if level := next((each for each in reversed(PROTECTED) if each in levels), None):
        data = {"column": None, "classification": level, "certain": False}
        for job in sinks:
            dataset = lineage.datasets[job.inputs[0]]
            yield Finding(UNKNOWN_TOPICS, dataset, job, is_certain=False, data=data)


def forbidden_flows(lineage: Lineage) -> Iterator[Finding]:
    for entry, reader, place, arrival, is_certain, misspelling in find_violations(lineage):
        key, path = arrival.source
        is_reader = isinstance(reader, Job) and (reader is place or entry.kind == "project")
        if not isinstance(reader, Job):
            variant = "origin"
        elif reader is place:
            variant = "exposure" if reader.is_exposure else "unknown-place"
        else:
            variant = ""
        verb = "read" if is_reader and variant != "unknown-place" else "write"
        there = arrival.column.path
        renamed = (there,) if there and there.lower() != path.lower() else ()
        facts: dict[str, Fact] = {
            "as_column": OwnWords(", as " if renamed else ""),
            "renamed": renamed,
            "level": OwnWords(arrival.level),
            "kind": OwnWords(entry.kind),
            "name": entry.name,
            "spelt": OwnWords(" under the misspelt name " if misspelling else ""),
            "misspelling": (misspelling,) if misspelling else (),
            "takes": OwnWords(f"{verb}s" if is_certain else f"may {verb}"),
            "to": OwnWords("in" if is_reader else "to"),
            "place": place,
        }
        yield Finding(
            FORBIDDEN_FLOW,
            lineage.datasets[key],
            _as_declared(lineage, reader),
            (path,) if path else None,
            is_certain,
            variant,
            facts,
            detail=f"{entry.kind}.{entry.name}",
            data={"column": path or None, "classification": arrival.level, "certain": is_certain},
        )


def _flow(lineage: Lineage, flow: Flow) -> Finding:
    (key, path), job = flow.column, flow.reader
    outputs = (job.routes or {}).get(key, job.outputs)
    others = () if flow.origins == [flow.column] else _names(lineage, flow.origins)
    facts: dict[str, Fact] = {
        "holds": OwnWords("is" if path and flow.is_held else "may be"),
        "level": OwnWords(flow.level),
        "with_data_of": OwnWords(", with data of " if others else ""),
        "origins": others,
        "now_reads": OwnWords("now reads" if flow.is_certain else "may now read"),
        "now_writes": OwnWords("now writes" if flow.is_certain else "may now write"),
        "target": lineage.datasets[outputs[0]]
        if len(outputs) == 1
        else OwnWords("its error topics" if flow.way == "errors" else "its destinations"),
        "mask": OwnWords(flow.mask),
        "earlier_mask": OwnWords(flow.earlier_mask),
    }
    data = {
        "column": path or None,
        "classification": flow.level,
        "certain": flow.is_certain,
        "origins": list(_names(lineage, flow.origins)),
        "mask": flow.mask,
    }
    rule, variant = _rule_of(flow)
    # A mask may be weaker both in a sink's destination and in its dead letters.
    detail = _detail(others) + ("-errors" if variant == "errors" else "")
    return Finding(
        rule,
        lineage.datasets[key],
        _as_declared(lineage, job),
        (path,) if path else None,
        flow.is_certain,
        variant,
        facts,
        detail,
        data=data,
    )


def without_forbidden_twice(findings: list[Finding]) -> list[Finding]:
    """Drop a new flow if each of its origins is reported as forbidden in the same place."""
    forbidden: dict[tuple[NodeId, NodeId, str], bool] = {}
    for each in findings:
        if each.rule is FORBIDDEN_FLOW:
            origin = _name(each.dataset, "".join(each.columns or ()))
            key = each.reader.id, cast(Node, each.facts["place"]).id, origin
            forbidden[key] = forbidden.get(key, False) or each.is_certain

    def is_repeat(flow: Finding) -> bool:
        reader, target = flow.reader, flow.facts["target"]
        if reader.kind == "connect" and flow.variant != "access":
            place = target if isinstance(target, Dataset) else reader
        else:
            place = reader if isinstance(reader, Job) and reader.is_exposure else flow.dataset
        keys = [(reader.id, place.id, each) for each in cast(list[str], flow.data["origins"])]
        return all(key in forbidden and forbidden[key] >= flow.is_certain for key in keys)

    return [each for each in findings if each.rule is not NEW_FLOW or not is_repeat(each)]


def _rule_of(flow: Flow) -> tuple[Rule, str]:
    if flow.mask:
        return WEAKER_MASK, "errors" if flow.way == "errors" else ""
    if flow.way == "errors":
        return FLOW_TO_ERROR_TOPIC, "test" if flow.reader.kind == "continuous_test" else ""
    if flow.way == "access":
        return NEW_FLOW, "access"
    return NEW_FLOW, flow.difference or ("sink" if flow.way == "sink" else "")


def _lowered(lineage: Lineage, lowered: Lowered) -> Finding:
    dataset, path, level, lowered_to, gained, is_certain, is_recomputed = lowered
    origins = _names(lineage, gained)
    facts: dict[str, Fact] = {
        "level": OwnWords(level),
        "lowered_to": OwnWords(lowered_to or "no class"),
        "origins": origins,
    }
    data = {"column": path, "classification": level, "certain": is_certain}
    return Finding(
        LOWERED_CLASS,
        dataset,
        dataset,
        (path,),
        is_certain,
        "recomputed" if is_recomputed else "origin" if gained else "",
        facts,
        _detail(origins),
        dataset.class_places.get(path),
        data=data | {"lowered_to": lowered_to},
    )


def _as_declared(lineage: Lineage, reader: Node) -> Node:
    """The sink or the test that an error job belongs to."""
    if (
        not isinstance(reader, Job)
        or reader.kind not in ERROR_JOB_KINDS
        or reader.id in lineage.jobs
    ):
        return reader
    if reader.kind == "continuous_test":
        return lineage.tests[JobId(reader.id.project, f"test.{reader.name}")]
    return lineage.jobs[reader.id._replace(name=reader.id.name.partition(".")[2])]


def _names(lineage: Lineage, origins: Sequence[ColumnRef]) -> tuple[str, ...]:
    return tuple(_name(lineage.datasets[key], path) for key, path in origins)


def _name(dataset: Dataset, path: str) -> str:
    return ".".join(filter(None, [name_of(dataset), path]))


def _detail(origins: tuple[str, ...]) -> str:
    """Ends an id, so that an entry which accepts some origins accepts no others."""
    if len(origins) < 2:
        return "".join(origins)
    digest = hashlib.sha256(ascii(origins).encode()).hexdigest()[:8]
    return f"{origins[0]}-and-{len(origins) - 1}-more-{digest}"


IN_ONE_VERSION = (unattached_classes, unknown_topics, forbidden_flows)
BETWEEN_VERSIONS = (new_flows,)
