"""Digests of YAML values, by which a review compares what it may not show."""

import hashlib
from typing import Any

from streamt_datahub.base.contents import fingerprint
from streamt_datahub.documents.yaml_reader import Node


def digest_of(value: object) -> bytes:
    """Equal for two values with the same data, so that they can be compared and not kept.

    It does not recurse, since aliases can nest a value to any depth.
    """
    digest = hashlib.sha256()
    pending: list[Any] = [value]
    while pending:
        each = pending.pop()
        if isinstance(each, Node):
            pending.append(each.value)
        elif type(each) is dict:
            digest.update(b"mapping of %d;" % len(each))
            pending += (part for key in sorted(each) for part in (key, each[key]))
        elif isinstance(each, (list, tuple)):
            digest.update(b"%s of %d;" % (type(each).__name__.encode(), len(each)))
            pending += each
        else:
            digest.update(b"null;" if each is None else b"text " + fingerprint(each))
    return digest.digest()
