"""Tags and owners that people and other tools have put on a topic."""

import json
from pathlib import Path

from tests.oracle.server.support import attribution, upsert

CLASSIFIER = attribution("urn:li:dataHubAction:classifier")
ANN = "urn:li:corpuser:ann"

# `pii` and `pay` are also what our files write, so a patch that matches by name alone shows.
TAGS = [
    {"tag": "urn:li:tag:pii"},
    {"tag": "urn:li:tag:gold", "context": "set in the UI"},
    {"tag": "urn:li:tag:pii", "attribution": CLASSIFIER},
    {"tag": "urn:li:tag:sourceless", "attribution": {"actor": ANN, "time": 7}},
]
OWNERS = [
    {"owner": "urn:li:corpGroup:pay", "type": "TECHNICAL_OWNER"},
    {"owner": "urn:li:corpGroup:pay", "type": "DATA_STEWARD", "attribution": CLASSIFIER},
    {"owner": ANN, "type": "BUSINESS_OWNER", "source": {"type": "MANUAL"}},
    {"owner": ANN, "type": "DATA_STEWARD"},
    {"owner": ANN, "type": "CUSTOM", "typeUrn": "urn:li:ownershipType:auditor"},
    {"owner": ANN, "type": "CUSTOM", "typeUrn": "urn:li:ownershipType:on-call"},
]


def tags_and_owners(urn):
    ownership = {"owners": OWNERS, "lastModified": {"actor": ANN, "time": 7}}
    return [upsert(urn, "globalTags", {"tags": TAGS}), upsert(urn, "ownership", ownership)]


# DataHub's own Kafka source wrote this file: docs/development/oracle-server.md says how.
CRAWL = json.loads(Path(__file__).with_name("kafka_source_dump.json").read_bytes())
CRAWLED = sorted({proposal["entityUrn"] for proposal in CRAWL})
SEED_FILE = [*CRAWL, *(proposal for urn in CRAWLED for proposal in tags_and_owners(urn))]
