"""A rule, a finding of it, and the id by which a finding is told apart and accepted."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from streamt_datahub.base.errors import Diagnostic, Place
from streamt_datahub.datahub.ids import decode
from streamt_datahub.model import Dataset, Job, Pipeline
from streamt_datahub.review.lineage import Node, name_of

Severity = Literal["error", "warning"]
# The sections of a report of `diff`. A new warning fails nothing.
Section = Literal["breaks", "not checked", "sensitive", "may break", "warning"]

_NO_FACTS: Mapping[str, Any] = MappingProxyType({})
# An id is pasted into YAML and shown in Markdown, so it keeps only letters that are safe in both.
_ESCAPED_IN_ID = re.compile(
    "[^-A-Za-z0-9._$\u00c0-\u061b\u061d-\u1fff\u3001-\ud7ff\U00010000-\U0010ffff]"
)


class Wording(NamedTuple):
    """A finding as two clauses: "WHAT, and READER WHO". Without `who`, `what` stands alone.

    Each is a template. It may name the finding's facts, and `dataset` (topic 'a'), `name` (the
    dataset's source or model), `reader`, `columns` (column 'a', or columns 'a' and 'b'), `them`,
    `are` and `at_writer` or `at_dataset` (a file and line, after a comma).
    """

    what: str
    who: str = ""
    # In place of the rule's own.
    fix: str = ""
    # Whether the message offers the dataset's column whose name is nearest to the finding's.
    suggests_column: bool = False


@dataclass(frozen=True, eq=False)
class Rule:
    """One thing that `check` or `diff` can find. Its code is public."""

    code: str
    # Whole sentences, for the manual.
    meaning: str
    fix: str
    wording: Wording
    # None if the command does not report it.
    in_check: Severity | None = None
    in_diff: Section | None = None
    # Other wordings, which a finding chooses by its `variant`.
    variants: Mapping[str, Wording] = field(default_factory=dict)
    # Whether Flink refuses a Flink job that certainly has it.
    refused_by_flink: bool = False
    # Whether only a metadata file or a dump can have it, and no folder of projects.
    is_of_files: bool = False

    @property
    def can_be_ignored(self) -> bool:
        return self.in_diff not in ("sensitive", None)


class OwnWords(str):
    """A fact in our words. Any other text is the user's, and is shown in quotes."""


# A tuple is a list of the user's names.
Fact = str | int | tuple[str, ...] | Dataset | Job


class Finding(NamedTuple):
    rule: Rule
    dataset: Dataset
    # Whom it concerns: a job, an exposure or a test; or else a source or a model.
    reader: Node
    # Empty for the whole dataset, and None where the columns cannot be named.
    columns: tuple[str, ...] | None = ()
    # If not, a break only "may break", and an error is a warning.
    is_certain: bool = True
    variant: str = ""
    facts: Mapping[str, Fact] = _NO_FACTS
    # Ends the id. It tells apart findings that agree in all of its other parts.
    detail: str = ""
    # The column or key at fault, in the reader's project. By default it is the reader's own place.
    place: Place | None = None
    # Other inputs that have the same fault, as when a column is in none of them.
    other_datasets: tuple[Dataset, ...] = ()
    # More keys for its entry in JSON.
    data: Mapping[str, object] = _NO_FACTS
    # The project that declares the reader. A rule need not set it.
    project: Pipeline | None = None

    @property
    def wording(self) -> Wording:
        return self.rule.variants[self.variant] if self.variant else self.rule.wording

    @property
    def fix(self) -> str:
        return self.wording.fix or self.rule.fix

    @property
    def section(self) -> Section | None:
        is_doubted = self.rule.in_diff == "breaks" and not self.is_certain
        return "may break" if is_doubted else self.rule.in_diff

    @property
    def severity(self) -> Severity | None:
        """A file may be older than its neighbours, so a fault in one is only a warning."""
        is_doubted = not self.is_certain and self.rule.in_diff != "sensitive"
        if self.rule.in_check == "error" and (is_doubted or not self.reader.place):
            return "warning"
        return self.rule.in_check

    @property
    def id(self) -> str:
        """`RULE/PROJECT/READER/TOPIC`, then `/COLUMN,COLUMN` and `:DETAIL` where it has them."""
        return _id(self, self.dataset, self.columns or ())

    @property
    def column_ids(self) -> list[list[str]]:
        """For each column, the ids that a finding of it alone would have in each dataset."""
        datasets = self.dataset, *self.other_datasets
        columns: list[tuple[str, ...]] = [(each,) for each in self.columns or ()] or [()]
        return [[_id(self, dataset, each) for dataset in datasets] for each in columns]


def _id(finding: Finding, dataset: Dataset, columns: tuple[str, ...]) -> str:
    project = project_in_id(finding.project) if finding.project else ""
    names = _reader_name(finding.reader), dataset.physical_name
    text = "/".join([finding.rule.code, project, *map(_escaped, names)])
    if columns:
        text += "/" + ",".join(map(_escaped, columns))
    return f"{text}:{_escaped(finding.detail)}" if finding.detail else text


def _reader_name(reader: Node) -> str:
    """A test or an exposure may have the name of a model."""
    if isinstance(reader, Job) and (reader.is_exposure or reader.kind == "test"):
        return f"{'exposure' if reader.is_exposure else 'test'}.{reader.name}"
    return name_of(reader)


def _escaped(name: str) -> str:
    return _ESCAPED_IN_ID.sub(lambda found: quote(found[0], "", errors="surrogatepass"), name)


def split_id(finding_id: str) -> list[str]:
    """The id of each column that an id lists."""
    rest, colon, detail = finding_id.partition(":")
    *start, columns = rest.split("/")
    if len(start) != 4:
        return [finding_id]
    return ["/".join([*start, each]) + colon + detail for each in columns.split(",")]


def project_in_id(project: Pipeline) -> str:
    return _escaped(decode(project.id.catalog_id))


def diagnostic_id(found: Diagnostic, project: Pipeline) -> str:
    """The id of a warning or an error that is about a place in a project or a file."""
    name = project_in_id(project) or _escaped(project.path)
    location = ".".join(map(_escaped, found.location.split("/")))
    detail = ".".join(_escaped(each) for each in (found.cause, found.subject) if each)
    return f"{found.code}/{name}/{location}" + (f":{detail}" if detail else "")
