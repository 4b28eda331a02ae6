"""Classified data: where it newly flows, and a class that is lowered."""

from collections.abc import Iterator

from streamt_datahub.review.findings import Fact, Finding, OwnWords, Rule, Wording
from streamt_datahub.review.sensitive import Flow, Lowered, find_sensitive
from streamt_datahub.review.versions import Versions

_HOLDS = "{columns} of {dataset} {holds} {level}"

NEW_FLOW = Rule(
    "new-flow",
    meaning="Data of the class `confidential` or above newly reaches a sink, an exposure or "
    "another project without a mask.",
    fix="mask the column or leave it out, or have its owner agree and accept this finding",
    wording=Wording(_HOLDS, "{now_reads} it unmasked"),
    in_diff="sensitive",
    variants={"sink": Wording(_HOLDS, "{now_writes} it unmasked to {target}")},
)
LOWERED_CLASS = Rule(
    "lowered-class",
    meaning="A column has a lower class than it had, or than the data that flows into it.",
    fix="keep the class, or have the data's owner agree and accept this finding",
    wording=Wording("{columns} of {dataset} is lowered from {level} to {lowered_to}"),
    in_diff="sensitive",
)


def new_flows(versions: Versions) -> Iterator[Finding]:
    flows, lowered = find_sensitive(versions)
    yield from (_flow(versions, each) for each in flows)
    yield from map(_lowered, lowered)


def _flow(versions: Versions, flow: Flow) -> Finding:
    dataset, path, level, reader, is_certain = flow
    held = dataset.classified.get(path)
    outputs = (reader.routes or {}).get(dataset.id, reader.outputs)
    facts: dict[str, Fact] = {
        "holds": OwnWords("is" if path and (held is None or held.is_certain) else "may be"),
        "level": OwnWords(level),
        "now_reads": OwnWords("now reads" if is_certain else "may now read"),
        "now_writes": OwnWords("now writes" if is_certain else "may now write"),
        "target": versions.after.datasets[outputs[0]]
        if len(outputs) == 1
        else OwnWords("its destinations"),
    }
    data = {"column": path or None, "classification": level, "certain": is_certain}
    variant, columns = "sink" if reader.kind == "connect" else "", (path,) if path else None
    return Finding(NEW_FLOW, dataset, reader, columns, is_certain, variant, facts, data=data)


def _lowered(lowered: Lowered) -> Finding:
    dataset, path, level, lowered_to = lowered
    facts = {"level": OwnWords(level), "lowered_to": OwnWords(lowered_to or "no class")}
    data = {"column": path, "classification": level, "certain": True, "lowered_to": lowered_to}
    return Finding(LOWERED_CLASS, dataset, dataset, (path,), facts=facts, data=data)


IN_ONE_VERSION = ()
BETWEEN_VERSIONS = (new_flows,)
