"""What the validator can find. The codes are public, through `streamt datahub check`."""

from typing import NamedTuple

MENDS = {
    "not-an-array": "give the file that `streamt docs datahub --output-file` writes",
    "wrong-keys": "use exactly the keys that the contract lists here",
    "wrong-value": "export again, or restore the value that the contract asks for",
    "invalid-urn": "export again; a URN is built from the project and the options, not edited",
    "repeated-aspect": "keep one proposal for each aspect of an entity",
    "missing-aspect": "export again, or remove the entity altogether",
    "wrong-order": "export again; flow, datasets, jobs and edges are each sorted by URN",
    "flow-mismatch": "keep one DataFlow in a file, and nest every job under it",
    "fabric-mismatch": "use one fabric throughout a file",
    "instance-mismatch": "export again, with one platform and instance for each transport",
    "name-mismatch": "name each dataset once, and each job as its URN and its output do",
    "dangling-edge": "restore the dataset; for a file from `select`, use --subset",
    "invalid-edge": "list each input once, and give each job its own output alone",
}


class Finding(NamedTuple):
    code: str
    place: str
    message: str
    mend: str


def finding(code: str, index: int | None, path: str, message: str) -> Finding:
    """`index` is the proposal's position in the array, or None for the file as a whole."""
    place = "$" if index is None else f"$[{index}]{path}"
    return Finding(code, place, message, MENDS[code])
