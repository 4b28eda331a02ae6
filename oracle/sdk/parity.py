"""URN parity: the exporter's answer for each identity, against the SDK's builders and parser."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from datahub.metadata.urns import Urn

from oracle.sdk.identities import (
    CONTROL,
    SURROGATE,
    TEXT_PARTS,
    Identity,
    official_urn,
    refusals,
    text_parts,
)
from oracle.sdk.problems import disagreement
from oracle.sdk.verdict import Verdict

MINIMUM_RANDOM = 100_000
# A generator that drifted to one kind, or to refusals, would keep its count and prove little.
_MINIMUM_ACCEPTED_OF_EACH_KIND = 10_000


def check_answer(answer: Identity) -> list[str]:
    """An answer is an identity with its `urn`, or with the reason for which it is `refused`."""
    reasons = refusals(answer)
    if reasons and answer.get("refused") in reasons:
        return []
    ours = answer.get("urn") or f"refused: {answer.get('refused')}"
    official = f"refused: {' or '.join(sorted(reasons))}" if reasons else official_urn(answer)
    if reasons or ours != official:
        return [disagreement("urn", _described(answer), official, ours)]
    parsed = Urn.from_string(ours)
    printed, built = f"{parsed.entity_type} {parsed}", f"{answer['kind']} {ours}"
    return (
        []
        if printed == built
        else [disagreement("parse-print", _described(answer), printed, built)]
    )


def check_vectors(verdict: Verdict, corpus: Path, answers: Path) -> None:
    """Both the corpus's expectation and the exporter's answer must be the SDK's."""
    answered = {_described(answer): answer for answer in _read(answers)}
    for path in sorted(corpus.glob("urns/*.json")):
        subject = f"urns/{path.name}"
        for vector in json.loads(path.read_bytes()):
            verdict.counts["URN vectors"] += 1
            verdict.add(f"{subject}, as written", check_answer(vector))
            if answer := answered.get(_described(vector)):
                verdict.add(subject, check_answer(answer))
            else:
                verdict.add(subject, [f"coverage: no answer for {_described(vector)}"])
    if not verdict.counts["URN vectors"]:
        verdict.add("urns", ["coverage: the corpus has no vectors"])


def check_sweep(verdict: Verdict, answers: Path) -> None:
    """Each part of each kind of URN must have been built from every scalar but the controls."""
    met: dict[str, list[str]] = {f"{k} {p}": [] for k, parts in TEXT_PARTS.items() for p in parts}
    for answer in _read(answers):
        verdict.add("Unicode sweep", check_answer(answer))
        if "urn" in answer:
            for part, text in text_parts(answer).items():
                met[f"{answer['kind']} {part}"].append(text)
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    scalars = CONTROL.sub("", SURROGATE.sub("", everything))
    for place, texts in met.items():
        held = "".join(texts)
        # The first test is only a fast path, for a sweep that came in order.
        if scalars not in held and (gap := set(scalars).difference(held)):
            missed = f"{len(gap):,} scalars, from U+{ord(min(gap)):04X}"
            verdict.add("Unicode sweep", [f"coverage: {place} never held {missed}"])
    verdict.counts.update({"Unicode scalars": len(scalars), "URN parts swept": len(met)})


def check_random(verdict: Verdict, answers: Path) -> None:
    accepted: dict[str, set[str]] = {kind: set() for kind in TEXT_PARTS}
    for answer in _read(answers):
        verdict.add("random identities", check_answer(answer))
        if "urn" in answer:
            accepted[answer["kind"]].add(answer["urn"])
        else:
            verdict.counts["random refusals"] += 1
    verdict.counts["random URNs"] = sum(map(len, accepted.values()))
    floors = [("URNs", verdict.counts["random URNs"], MINIMUM_RANDOM)]
    floors += [(f"{k} URNs", len(v), _MINIMUM_ACCEPTED_OF_EACH_KIND) for k, v in accepted.items()]
    for what, count, floor in floors:
        if count < floor:
            verdict.add("random identities", [f"coverage: {count:,} distinct {what} of {floor:,}"])


def _read(answers: Path) -> Iterator[Identity]:
    with answers.open(encoding="ascii") as lines:
        yield from map(json.loads, lines)


def _described(identity: Identity) -> str:
    fabric = {"fabric": identity["fabric"]} if "fabric" in identity else {}
    return f"{identity['kind']} of {json.dumps(text_parts(identity) | fabric)}"
