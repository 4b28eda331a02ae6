"""Exports to review, made by the real renderer from a few words each."""

import copy
import json
from pathlib import Path

from streamt_datahub.api import FLAGS
from streamt_datahub.base.errors import Place
from streamt_datahub.catalog import Catalog, CatalogDataset, Process
from streamt_datahub.datahub.canonical import canonical_bytes
from streamt_datahub.datahub.identities import check_options
from streamt_datahub.datahub.plain import render
from tests.support import CORPUS, streamt

HERE = Path(__file__).parent
MONOREPO = CORPUS.parent / "tests/review/monorepo"
_NOWHERE = "", Place("")

HOSTILE_NAMES = [
    'say "hi"',
    'a"] --> b["c',
    "<img src=x onerror=alert(1)>",
    "<b>bold</b> &amp; &#65; #quot;",
    "`code` ``` more",
    "`",
    "a|b<br>c",
    "@octocat #1 :smile:",
    "[link](https://example.com) www.example.com",
    "**bold** _it_ ~~gone~~ __x__",
    "1. item",
    "- item",
    "back\\slash \\N \\n\\",
    "%%{init: {}}%% end",
    "direction TB",
    "style x fill:#f00;",
    "$$x^2$$ fa:fa-user",
    "\ufb02\xb0\xb065\xb6\xdf",
    " padded ",
    "right\u202eleft\u2028next",
    "注文 한글 é 😀",
]


def source(name, topic=None, description=None, contract=None):
    return [CatalogDataset(name, "kafka", topic or name, description, contract, *_NOWHERE)]


def model(name, *inputs, kind="flink", topic=None, description=None, contract=None):
    job = Process(name, kind, description, inputs, *_NOWHERE)
    transport = "gateway" if kind == "gateway" else "kafka"
    output = CatalogDataset(name, transport, topic or name, description, contract, *_NOWHERE)
    return [job] if kind == "connect" else [job, output]


def proposals(*declarations, catalog="shop", fabric="PROD", instance=None, gateway=("gw", "edge")):
    parts = [part for declaration in declarations for part in declaration]
    datasets = tuple(part for part in parts if isinstance(part, CatalogDataset))
    processes = tuple(part for part in parts if isinstance(part, Process))
    options = check_options(catalog, fabric, instance, *gateway, FLAGS)
    return render(Catalog("shop", None, datasets, processes, (), (), 0), options)


SHOP = [
    source("raw", "orders.raw"),
    source("rates", "fx.rates"),
    model("clean", "raw", topic="orders.clean"),
    model("priced", "clean", "rates"),
    model("masked", "priced", kind="gateway"),
    model("archive", "priced", kind="connect"),
]


def hostile():
    """Each name is a job and its topic, and reads the one before."""
    inputs = ["raw", *HOSTILE_NAMES]
    return proposals(source("raw"), *map(model, HOSTILE_NAMES, inputs))


def chain(length, prefix="m", **options):
    models = [model(f"{prefix}{n}", f"{prefix}{n - 1}" if n else "raw") for n in range(length)]
    return proposals(source("raw"), *models, **options)


def scrambled(document):
    """The same meaning, with the proposals and each job's inputs in reverse."""
    reverse = copy.deepcopy(document[::-1])
    for proposal in reverse:
        proposal["aspect"]["json"].get("inputDatasetEdges", []).reverse()
    return reverse


def without_datasets(document):
    return [proposal for proposal in document if proposal["entityType"] != "dataset"]


def fixture(case):
    return (CORPUS / "valid" / case / "expected.json").read_bytes()


def topic_urn(name, fabric="PROD", platform="kafka"):
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{name},{fabric})"


def job_urn(name, catalog="shop"):
    return f"urn:li:dataJob:(urn:li:dataFlow:(streamt,{catalog},PROD),{name})"


def record(name, aspect_name="status", aspect=None, fabric="PROD", **more):
    """A proposal, as in a dump."""
    return {
        "entityType": "dataset",
        "entityUrn": topic_urn(name, fabric),
        "changeType": "UPSERT",
        "aspectName": aspect_name,
        "aspect": {"json": {"removed": False} if aspect is None else aspect},
        **more,
    }


class Desk:
    """A folder in which to save files and run `streamt datahub`."""

    def __init__(self, folder):
        self.folder = folder

    def save(self, content, name="catalog.json"):
        data = content if isinstance(content, bytes) else canonical_bytes(content)
        (self.folder / name).write_bytes(data)
        return name

    def read(self, name):
        return (self.folder / name).read_bytes()

    def run(self, *arguments):
        return streamt(self.folder, "datahub", *arguments)

    def envelope(self, *arguments):
        outcome = self.run(*arguments, "--output", "json")
        return {**json.loads(outcome.stdout), "exit": outcome.status}

    def check(self, content, *options):
        return self.envelope("check", self.save(content), *options)

    def diff(self, old, new, *options):
        return self.envelope(
            "diff", self.save(old, "old.json"), self.save(new, "new.json"), *options
        )


def codes(findings):
    return [finding["code"] for finding in findings]
