"""`streamt datahub retire`: the removals that an ingest of the new file cannot express."""

from collections.abc import Iterator

from streamt_datahub.artifact.load import load
from streamt_datahub.artifact.model import Artifact, Dataset, Node, in_file_order
from streamt_datahub.artifact.records import Json
from streamt_datahub.artifact.urns import entity_type
from streamt_datahub.base.errors import internal_error
from streamt_datahub.base.system import ReviewError
from streamt_datahub.base.text import escape, quote
from streamt_datahub.datahub import patches
from streamt_datahub.datahub.validate.built import validate_retirement

# Below this, losing most of the jobs is an ordinary edit.
_GUARDED_JOBS = 4


def retire(old_path: str, new_path: str, force: bool) -> list[Json]:
    old, new = load(old_path, may_be_empty=True), load(new_path, may_be_empty=True)
    if old.is_build and new.format == "export":
        problem = "a plain export cannot follow a build, whose tags and owners it cannot replace"
        raise ReviewError("invalid-export", new_path, f"{problem}; is the order OLD NEW?")
    if not force:
        _refuse_too_much(old, new)
    proposals = list(_proposals(old, new))
    if validate_retirement(proposals):
        raise internal_error()
    return proposals


def _refuse_too_much(old: Artifact, new: Artifact) -> None:
    """Both are more often the files of two projects than what was meant."""
    jobs = [urn for urn, job in old.jobs.items() if job.kind != "dashboard"]
    gone = sum(urn not in new.jobs for urn in jobs)
    if old.flows.keys() - new.flows.keys():
        catalog_id, fabric = old.flow.parts
        what = (
            f"the flow {quote(catalog_id)} in {escape(fabric)}, which NEW lacks, and all its jobs"
        )
    elif len(jobs) >= _GUARDED_JOBS and 2 * gone > len(jobs):
        what = f"{gone:,} of {len(jobs):,} jobs"
    else:
        return
    message = f"this would retire {what}; if that is meant, add --force"
    raise ReviewError("too-much-retired", "force", message)


def _proposals(old: Artifact, new: Artifact) -> Iterator[Json]:
    before: dict[str, Node] = {**old.flows, **old.jobs}
    after: dict[str, Node] = {**new.flows, **new.jobs}
    # A plain export has no status, so what was retired earlier would stay hidden.
    restored = [] if new.is_build else [node for urn, node in after.items() if urn not in before]
    removed = [node for urn, node in before.items() if urn not in after]
    for node in sorted([*removed, *restored, *old.datasets.values()], key=in_file_order):
        if not isinstance(node, Dataset):
            yield patches.status(entity_type(node.urn), node.urn, removed=node.urn not in after)
        elif node.slots is not None:
            yield from _dataset_patches(node, old.flow.urn, new)


def _dataset_patches(dataset: Dataset, flow_urn: str, new: Artifact) -> Iterator[Json]:
    """A dataset is never deleted, since another team may own it. Only what we put on it goes."""
    successor = new.datasets.get(dataset.urn)
    kept = _patched_paths(successor) if successor else []
    if paths := [path for path in _patched_paths(dataset) if path not in kept]:
        yield patches.remove_properties(dataset.urn, paths)
    if successor is None or successor.slots is None or flow_urn not in new.flows:
        yield from patches.empty_slots(dataset.urn, "dataset", flow_urn)


def _patched_paths(dataset: Dataset) -> list[str]:
    values = {
        patches.DESCRIPTION_PATH: dataset.description,
        patches.CONTRACT_PATH: dataset.contract,
    }
    return [path for path, value in values.items() if value]
