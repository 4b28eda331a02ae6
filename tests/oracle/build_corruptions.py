"""Small edits that break a build of each format, and who must notice each."""

import json
from functools import partial

from tests.oracle.corruptions import (
    FLOW,
    FLOW_INFO,
    INPUT,
    JOB,
    LINEAGE,
    OUTPUT,
    Corruption,
    aspect,
    dropped,
    everywhere,
    find,
    proposal,
)
from tests.oracle.support import FORMAT_2_BUILD, PAYMENTS_BUILD

TAGS = (INPUT, "globalTags")
OWNERS = (INPUT.replace("checkout.charges", "payments.fraud-alerts"), "ownership")
PROPERTIES = (OUTPUT, "datasetProperties")
KEY = (INPUT, "datasetKey")


def in_patch(target, old, new):
    def edit(document):
        patch = find(document, target)["aspect"]
        patch["value"] = patch["value"].replace(old, new)

    return edit


def as_the_writer_spells_it(document):
    record = find(document, TAGS)
    record["aspect"] = {"json": json.loads(record["aspect"]["value"])}


def first_column_edge(**fields):
    return lambda document: find(document, LINEAGE)["aspect"]["json"]["fineGrainedLineages"][
        0
    ].update(fields)


C = partial(Corruption, case=PAYMENTS_BUILD)
BUILD_CORRUPTIONS = {
    "patch without its content type": C(
        as_the_writer_spells_it, "wrong-keys", ("reprint", "contentType")
    ),
    "patch with another content type": C(
        everywhere("json-patch+json", "json"),
        "wrong-value",
        ("wire", "application/json-patch+json"),
    ),
    "patch that is not JSON": C(
        in_patch(TAGS, "}]}", "}]"), "wrong-value", ("patch", "JSONDecodeError")
    ),
    "unknown operation": C(
        in_patch(PROPERTIES, '"add"', '"frob"'), "wrong-value", ("patch", "frob")
    ),
    "misspelt key of a patch": C(
        in_patch(TAGS, "forceGeneric", "forcedGeneric"),
        "wrong-value",
        ("patch", "forcedGenericPatch"),
    ),
    "key that is not the URN's": C(
        aspect(KEY, name="other"), "name-mismatch", ("key-aspect", "other")
    ),
    "tags as an upsert": C(
        proposal(TAGS, changeType="UPSERT", aspect={"json": {"tags": []}}), "wrong-value"
    ),
    "slot that replaces every tag": C(in_patch(TAGS, f"/tags/{FLOW}", "/tags"), "wrong-value"),
    "slot of another flow": C(in_patch(TAGS, "payments,PROD", "other,PROD"), "flow-mismatch"),
    "owners keyed without their role": C(
        in_patch(OWNERS, ',"type","typeUrn"]', "]"), "wrong-value"
    ),
    "attribution with a clock": C(in_patch(TAGS, '"time":0', '"time":1'), "wrong-value"),
    "patch that sets the name": C(in_patch(PROPERTIES, "/description", "/name"), "wrong-value"),
    "patch that is not ASCII": C(in_patch(TAGS, r"\u241f", "\u241f"), "wrong-value"),
    "missing slot": C(dropped((JOB, "ownership")), "missing-aspect"),
    "tag without its key": C(dropped(("urn:li:tag:pci", "tagKey")), "missing-aspect"),
    "job that is removed": C(aspect((JOB, "status"), removed=True), "wrong-value"),
    "status on a topic": C(
        proposal(KEY, aspectName="status", aspect={"json": {"removed": False}}), "wrong-value"
    ),
    "column edge from nothing": C(first_column_edge(upstreams=[]), "invalid-edge"),
    "build without its format": C(aspect(FLOW_INFO, customProperties={}), "wrong-keys"),
}


def first(aspect_name, edit):
    def apply(document):
        edit(next(each for each in document if each["aspectName"] == aspect_name)["aspect"]["json"])

    return apply


SHOP = "urn:li:dataFlow:(streamt,shop,PROD)"
API = f"urn:li:dataJob:({SHOP},exposure.billing)"
DASHBOARD = "urn:li:dashboard:(streamt,shop.PROD.revenue)"
PLATFORM = ("urn:li:dataPlatform:streamt", "dataPlatformInfo")
C = partial(Corruption, case=FORMAT_2_BUILD)
BUILD_CORRUPTIONS |= {
    "platform of an unknown type": C(
        aspect(PLATFORM, type="STREAMING"), "wrong-value", ("validate", "does not fit")
    ),
    "domain as text": C(
        aspect((SHOP, "domains"), domains="urn:li:domain:sales"),
        "wrong-value",
        ("reprint", "urn:li:domain:sales"),
    ),
    "misspelt key of an assertion": C(
        everywhere("customAssertion", "customAssertions"),
        "wrong-keys",
        ("reprint", "customAssertions"),
    ),
    "assertion of an unknown type": C(
        everywhere('"CUSTOM"', '"OURS"'), "wrong-value", ("validate", "does not fit")
    ),
    "dashboard's columns on a job": C(
        proposal((DASHBOARD, "inputFields"), entityType="dataJob", entityUrn=API),
        "wrong-value",
        ("key-aspect", "is no aspect of a dataJob"),
    ),
    "job in another domain": C(
        aspect((API, "domains"), domains=["urn:li:domain:other"]), "flow-mismatch"
    ),
    "URL with a password": C(everywhere("https://", "https://ann:secret@"), "wrong-value"),
    "assertion on another topic": C(
        first("assertionInfo", lambda info: info["customAssertion"].update(entity=INPUT)),
        "dangling-edge",
    ),
    "dashboard's column without its field": C(
        first("inputFields", lambda read: read["fields"][0].pop("schemaField")), "wrong-keys"
    ),
    "format 2 that states format 1": C(
        aspect((SHOP, "dataFlowInfo"), customProperties={"streamt.format": "1"}), "wrong-value"
    ),
}
