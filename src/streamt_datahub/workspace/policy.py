"""What streamt-review.yml says: the findings that are accepted, the rules that are off, and the
places where data must not go."""

from typing import Literal, NamedTuple

from streamt_datahub.base.errors import Place

FILE_NAME = "streamt-review.yml"
PlaceKind = Literal["platform", "project", "dataset", "exposure"]


class Accepted(NamedTuple):
    id: str
    reason: str
    # Its file is relative to the current folder.
    place: Place


class Forbidden(NamedTuple):
    """Unmasked data of `level` or above must not reach the place of this kind and name."""

    level: str
    kind: PlaceKind
    name: str
    place: Place


class Policy(NamedTuple):
    accepted: tuple[Accepted, ...] = ()
    # The codes of rules.
    ignored: frozenset[str] = frozenset()
    forbidden: tuple[Forbidden, ...] = ()
    # The file to which a report says to add an entry. It need not exist.
    file: str = FILE_NAME
    # The entries of files further up or down, which accept nothing here.
    inactive: tuple[Accepted, ...] = ()

    def meaning(self) -> object:
        """All that it says, without the order and the lines."""
        accepted = sorted((each.id, each.reason) for each in self.accepted + self.inactive)
        return accepted, self.ignored, {each[:3] for each in self.forbidden}
