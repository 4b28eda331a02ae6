"""What the validator can find. The codes are public, through `streamt datahub check`."""

from streamt_datahub.base.errors import Diagnostic

FIXES = {
    "not-an-array": "give the file that `streamt docs datahub --output-file` writes",
    "wrong-keys": "export again, or correct the keys; DataHub drops a misspelt one in silence",
    "wrong-value": "change the project and export again, instead of editing the file",
    "invalid-urn": "export again; a URN is built from the project and the options, not edited",
    "repeated-aspect": "keep one proposal for each aspect of an entity",
    "missing-aspect": "export again, or remove the entity altogether",
    "wrong-order": "export again; flow, datasets, jobs and edges are each sorted by URN",
    "flow-mismatch": "export each project to a file of its own, with one DataFlow",
    "fabric-mismatch": "export again with the --fabric that you want; a file has one",
    "instance-mismatch": "export again, with one platform and instance for each transport",
    "name-mismatch": "rename it in the project and export again, so that URNs and names agree",
    "dangling-edge": "restore the dataset; for a file from `select`, use `check --subset`",
    "invalid-edge": "list each input once, and give each job its own output alone",
}


def finding(code: str, index: int | None, path: str, message: str) -> Diagnostic:
    """`index` is the proposal's position in the array, or None for the file as a whole."""
    place = "$" if index is None else f"$[{index}]{path}"
    return Diagnostic(place, code, message, fix=FIXES[code])
