"""Small edits of the payments golden that break the specification, and who must notice each."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.oracle.support import PAYMENTS, payments_golden

FLOW = "urn:li:dataFlow:(streamt,payments,PROD)"
JOB = f"urn:li:dataJob:({FLOW},valid_charges)"
TOPIC = "urn:li:dataset:(urn:li:dataPlatform:kafka,main.{},PROD)"
INPUT = TOPIC.format("checkout.charges.v1")
OUTPUT = TOPIC.format("payments.charges.valid.v1")

FLOW_INFO = (FLOW, "dataFlowInfo")
PROPERTIES = (INPUT, "datasetProperties")
INSTANCE = (INPUT, "dataPlatformInstance")
JOB_INFO = (JOB, "dataJobInfo")
LINEAGE = (JOB, "dataJobInputOutput")


@dataclass(frozen=True)
class Corruption:
    edit: Callable[[list], None]
    # The code that our own validator must report.
    validator: str
    # The official check that must reject it, and a fragment of what it says. None: all accept it.
    official: tuple[str, str] | None = None
    case: Path = PAYMENTS

    def document(self):
        document = payments_golden(self.case)
        self.edit(document)
        assert json.dumps(document) != json.dumps(payments_golden(self.case)), (
            "the edit changed nothing"
        )
        return document


def find(document, target):
    (record,) = (r for r in document if (r["entityUrn"], r["aspectName"]) == target)
    return record


def proposal(target, **keys):
    return lambda document: find(document, target).update(keys)


def aspect(target, **fields):
    return lambda document: find(document, target)["aspect"]["json"].update(fields)


def without(target, field):
    return lambda document: find(document, target)["aspect"]["json"].pop(field)


def inputs(*urns):
    return aspect(LINEAGE, inputDatasetEdges=[{"destinationUrn": urn} for urn in urns])


def everywhere(old, new):
    def edit(document):
        document[:] = json.loads(json.dumps(document).replace(old, new))

    return edit


def dropped(target):
    return lambda document: document.remove(find(document, target))


def repeated(target):
    def edit(document):
        record = find(document, target)
        document.insert(document.index(record), record)

    return edit


C = Corruption
CORRUPTIONS = {
    "entity type of another kind": C(
        proposal(PROPERTIES, entityType="dataJob"), "wrong-value", ("wrapper", "does not match")
    ),
    "change type DELETE": C(
        proposal(PROPERTIES, changeType="DELETE"), "wrong-value", ("wrapper", "is no UPSERT")
    ),
    "unknown aspect": C(
        proposal(PROPERTIES, aspectName="datasetProperty"),
        "wrong-value",
        ("wrapper", "that the SDK knows"),
    ),
    "job without a name": C(without(JOB_INFO, "name"), "wrong-keys", ("wrapper", "name")),
    "process kind as a bare string": C(
        aspect(JOB_INFO, type="flink"), "wrong-value", ("reprint", "type")
    ),
    "unknown fabric in an aspect": C(
        aspect(FLOW_INFO, env="LIVE"), "fabric-mismatch", ("wrapper", "LIVE")
    ),
    "property that is no string": C(
        aspect(PROPERTIES, customProperties={"streamt.contract.status": True}),
        "wrong-value",
        ("validate", "does not fit"),
    ),
    "misspelt edge array": C(
        everywhere("inputDatasetEdges", "inputDatasetEdge"),
        "wrong-keys",
        ("reprint", "inputDatasetEdge"),
    ),
    "entity type in the wrong case": C(
        proposal(JOB_INFO, entityType="datajob"), "wrong-value", ("reprint", "entityType")
    ),
    "unknown key on a proposal": C(proposal(FLOW_INFO, run="1"), "wrong-keys", ("reprint", "run")),
    "null description": C(
        aspect(PROPERTIES, description=None), "wrong-value", ("reprint", "description")
    ),
    "legacy tags left out": C(without(PROPERTIES, "tags"), "wrong-keys", ("reprint", "tags")),
    "unescaped comma": C(
        everywhere("checkout.charges", "checkout,charges"),
        "invalid-urn",
        ("key-aspect", "3 parts, got 4"),
    ),
    "unescaped parentheses": C(
        everywhere("checkout.charges", "checkout(charges)"),
        "invalid-urn",
        ("key-aspect", "reserved"),
    ),
    "lower-case fabric in a URN": C(
        everywhere("charges.v1,PROD", "charges.v1,prod"),
        "invalid-urn",
        ("key-aspect", "does not fit"),
    ),
    "aspect on the wrong entity": C(
        proposal(JOB_INFO, entityType="dataset", entityUrn=INPUT),
        "wrong-value",
        ("key-aspect", "no aspect of a dataset"),
    ),
    "dataset name over 210": C(everywhere("checkout.charges.v1", "c" * 206), "invalid-urn"),
    "flow ID over 200": C(everywhere("streamt,payments", "streamt," + "p" * 201), "invalid-urn"),
    "platform over 25": C(everywhere("conduktor", "c" * 26), "invalid-urn"),
    "control character in a URN": C(
        everywhere("checkout.charges", r"checkout.\u001f"), "invalid-urn"
    ),
    "another orchestrator": C(everywhere("(streamt,", "(airflow,"), "invalid-urn"),
    "dangling edge": C(inputs(TOPIC.format("absent")), "dangling-edge"),
    "edge that is no URN": C(inputs("checkout.charges.v1"), "invalid-urn"),
    "duplicate edge": C(inputs(INPUT, INPUT), "invalid-edge"),
    "self edge": C(inputs(INPUT, OUTPUT), "invalid-edge"),
    "edges out of order": C(inputs(TOPIC.format("checkout.refunds.v1"), INPUT), "wrong-order"),
    "lineage in a deprecated array": C(aspect(LINEAGE, inputDatasets=[INPUT]), "wrong-value"),
    "sink with an output": C(aspect(JOB_INFO, type={"string": "connect"}), "invalid-edge"),
    "unknown process kind": C(aspect(JOB_INFO, type={"string": "spark"}), "wrong-value"),
    "flowUrn of another flow": C(
        aspect(JOB_INFO, flowUrn=FLOW.replace("payments", "x")), "flow-mismatch"
    ),
    "instance that is not the prefix": C(
        aspect(INSTANCE, instance="urn:li:dataPlatformInstance:(urn:li:dataPlatform:kafka,eu)"),
        "instance-mismatch",
    ),
    "custom property of our own": C(
        aspect(PROPERTIES, customProperties={"owner": "pay"}), "wrong-value"
    ),
    "aspect outside the contract": C(
        proposal(INSTANCE, aspectName="status", aspect={"json": {"removed": True}}), "wrong-value"
    ),
    "repeated proposal": C(repeated(PROPERTIES), "repeated-aspect"),
    "no flow": C(dropped(FLOW_INFO), "flow-mismatch"),
    "job without lineage": C(dropped(LINEAGE), "missing-aspect"),
    "proposals out of order": C(list.reverse, "wrong-order"),
}
