"""Says what goes on running once its model is deleted or renamed, since streamt stops nothing."""

from typing import Any

from streamt_datahub.base.contents import Contents, PartId, fingerprint
from streamt_datahub.model import Job, Pipeline


class Leftovers:
    """For the jobs of `old` that `new` no longer has under their names."""

    def __init__(self, old: Pipeline, new: Pipeline) -> None:
        self._old = old.contents or {}
        removals = _value(new.contents or {}, ("project", ""), "lifecycle", "connector_removals")
        entries = removals if type(removals) is tuple else ()
        owners = (each.get("logical_owner") for each in entries if type(each) is dict)
        self._removed = {each for each in owners if isinstance(each, (str, bytes))}

    def goes_on_running(self, job: Job) -> bool:
        is_external = _value(self._old, ("model", job.name), "ownership", "mode") == "external"
        is_removed = job.kind == "connect" and {job.name, fingerprint(job.name)} & self._removed
        return not (job.is_exposure or is_external or is_removed)


def _value(contents: Contents, part: PartId, *keys: str) -> Any:
    value: Any = contents[part].data if part in contents else None
    for key in keys:
        value = value.get(key) if type(value) is dict else None
    return value
