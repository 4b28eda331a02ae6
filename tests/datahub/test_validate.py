"""Each way to break a small export, with every finding that it must give."""

import copy

import pytest

from streamt_datahub.datahub.validate import validate
from streamt_datahub.datahub.validate.engine import FIXES

FLOW = "urn:li:dataFlow:(streamt,shop,PROD)"
JSON = ".aspect.json"
INPUTS, OUTPUTS = f"{JSON}.inputDatasetEdges", f"{JSON}.outputDatasetEdges"
GONE = object()


def urn(name, platform="kafka", fabric="PROD"):
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{name},{fabric})"


def instance_urn(platform, instance):
    return f"urn:li:dataPlatformInstance:(urn:li:dataPlatform:{platform},{instance})"


def edges(*urns):
    return [{"destinationUrn": each} for each in urns]


def proposal(entity_urn, aspect_name, **aspect):
    header = {"changeType": "UPSERT", "entityType": entity_urn.split(":")[2]}
    return {
        **header,
        "entityUrn": entity_urn,
        "aspectName": aspect_name,
        "aspect": {"json": aspect},
    }


def dataset(name, platform, instance):
    own = urn(f"{instance}.{name}", platform)
    home = {
        "platform": f"urn:li:dataPlatform:{platform}",
        "instance": instance_urn(platform, instance),
    }
    return [
        proposal(own, "datasetProperties", name=name, customProperties={}, tags=[]),
        proposal(own, "dataPlatformInstance", **home),
    ]


def job(name, kind, inputs, outputs):
    own = f"urn:li:dataJob:({FLOW},{name.replace(',', '%2C')})"
    info = {"env": "PROD", "flowUrn": FLOW, "type": {"string": kind}}
    lineage = {"inputDatasetEdges": edges(*inputs), "outputDatasetEdges": edges(*outputs)}
    return [
        proposal(own, "dataJobInfo", name=name, customProperties={}, **info),
        proposal(own, "dataJobInputOutput", inputDatasets=[], outputDatasets=[], **lineage),
    ]


VIEW, CLEAN, RAW = urn("edge.view", "gw"), urn("main.clean"), urn("main.raw")
SOUND = [
    proposal(
        FLOW, "dataFlowInfo", name="shop", description="a\nb", env="PROD", customProperties={}
    ),
    *dataset("view", "gw", "edge"),  # 1, 2
    *dataset("clean", "kafka", "main"),  # 3, 4
    *dataset("raw", "kafka", "main"),  # 5, 6
    *job("clean", "flink", [RAW], [CLEAN]),  # 7, 8
    *job("load,eu", "connect", [VIEW, CLEAN], []),  # 9, 10
    *job("view", "gateway", [CLEAN], [VIEW]),  # 11, 12
]


def edited(index, path, value, document=SOUND):
    document = copy.deepcopy(document)
    *parents, last = [index, *path.split(".")[1:]]
    holder = document
    for key in parents:
        holder = holder[key]
    if value is GONE:
        del holder[last]
    else:
        holder[last] = value
    return document


def found(document, **options):
    findings = validate(document, **options)
    for finding in findings:
        assert finding.fix == FIXES[finding.code]
        assert finding.message
        assert "None" not in finding.message
    return [f"{finding.code} {finding.location}" for finding in findings]


def test_the_sample_is_sound():
    assert found(SOUND) == found(SOUND, subset=True) == []


@pytest.mark.parametrize(
    ("index", "path", "value", "code"),
    [
        (3, ".changeType", "PATCH", "wrong-value"),
        (3, ".aspect", {"value": {}}, "wrong-keys"),
        (3, ".aspect", {"json": {}, "contentType": "x"}, "wrong-keys"),
        (3, ".aspect", ["json"], "wrong-keys"),
        (3, JSON, [], "wrong-keys"),
        (4, JSON, {}, "wrong-keys"),
        (0, f"{JSON}.name", " ", "wrong-value"),
        (0, f"{JSON}.name", 1, "wrong-value"),
        (0, f"{JSON}.description", "", "wrong-value"),
        (0, f"{JSON}.customProperties", {"a": "b"}, "wrong-value"),
        (0, f"{JSON}.env", "DEV", "fabric-mismatch"),
        (3, f"{JSON}.description", None, "wrong-value"),
        (3, f"{JSON}.description", "bell\a", "wrong-value"),
        (3, f"{JSON}.tags", ["pii"], "wrong-value"),
        (3, f"{JSON}.customProperties", {"streamt.contract.status": "yes"}, "wrong-value"),
        (5, f"{JSON}.name", "clean", "name-mismatch"),
        (4, f"{JSON}.platform", "urn:li:dataPlatform:gw", "instance-mismatch"),
        (4, f"{JSON}.instance", instance_urn("gw", "main"), "instance-mismatch"),
        (4, f"{JSON}.instance", instance_urn("kafka", "mai"), "instance-mismatch"),
        (4, f"{JSON}.instance", "main", "invalid-urn"),
        (7, f"{JSON}.env", "DEV", "fabric-mismatch"),
        (7, f"{JSON}.flowUrn", FLOW.replace("shop", "other"), "flow-mismatch"),
        (7, f"{JSON}.type", {"string": "spark"}, "wrong-value"),
        (11, f"{JSON}.type", "gateway", "wrong-value"),
        (9, f"{JSON}.name", "load", "name-mismatch"),
        (8, f"{JSON}.inputDatasets", [RAW], "wrong-value"),
        (8, INPUTS, {}, "wrong-value"),
        (8, INPUTS, [RAW], "wrong-value"),
        (8, INPUTS, [{"destinationUrn": 1}], "wrong-value"),
        (8, INPUTS, [{"destinationUrn": RAW, "created": {}}], "wrong-value"),
        (8, INPUTS, edges(RAW, RAW), "invalid-edge"),
        (8, INPUTS, edges(CLEAN, RAW), "invalid-edge"),
        (10, INPUTS, edges(CLEAN, VIEW), "wrong-order"),
        (8, OUTPUTS, [], "invalid-edge"),
        (10, OUTPUTS, edges(RAW), "invalid-edge"),
        (12, OUTPUTS, edges(VIEW, VIEW), "invalid-edge"),
    ],
)
def test_a_wrong_value_is_found_where_it_stands(index, path, value, code):
    assert found(edited(index, path, value)) == [f"{code} $[{index}]{path}"]


def renamed(document, old, new):
    return [{**each, "entityUrn": each["entityUrn"].replace(old, new)} for each in document]


LOST_6 = "instance-mismatch $[5]"
DANGLING_RAW = f"dangling-edge $[8]{INPUTS}[0].destinationUrn"
EDITS = {
    "an object": ({}, ["not-an-array $"]),
    "no proposals": ([], ["flow-mismatch $"]),
    "two flows": ([*renamed(SOUND[:1], "shop", "a"), *SOUND], ["flow-mismatch $"]),
    "text for a proposal": ([*SOUND, "x"], ["wrong-keys $[13]"]),
    "an extra key": (edited(6, ".systemMetadata", {}), ["wrong-keys $[6]", LOST_6]),
    "an unknown type": (edited(6, ".entityType", "chart"), ["wrong-value $[6].entityType", LOST_6]),
    "a list as type": (edited(6, ".entityType", []), ["wrong-value $[6].entityType", LOST_6]),
    "a foreign aspect": (
        edited(6, ".aspectName", "status"),
        ["wrong-value $[6].aspectName", LOST_6],
    ),
    "a list as aspect": (edited(6, ".aspectName", []), ["wrong-value $[6].aspectName", LOST_6]),
    "a number as URN": (edited(6, ".entityUrn", 1), ["invalid-urn $[6].entityUrn", LOST_6]),
    "another type's URN": (edited(6, ".entityUrn", FLOW), ["invalid-urn $[6].entityUrn", LOST_6]),
    "a missing key": (edited(3, f"{JSON}.tags", GONE), [f"wrong-keys $[3]{JSON}"]),
    "an unknown key": (edited(0, f"{JSON}.project", "x"), [f"wrong-keys $[0]{JSON}"]),
    "a repeat": ([*SOUND[:4], *SOUND[3:]], ["repeated-aspect $[4]"]),
    "swapped aspects": ([*SOUND[:3], SOUND[4], SOUND[3], *SOUND[5:]], ["wrong-order $[4]"]),
    "swapped datasets": ([*SOUND[:3], *SOUND[5:7], *SOUND[3:5], *SOUND[7:]], ["wrong-order $[5]"]),
    "the flow last": ([*SOUND[1:], SOUND[0]], ["wrong-order $[12]"]),
    "no properties": (edited(3, "", GONE), ["missing-aspect $[3]"]),
    "no job info": (edited(11, "", GONE), ["missing-aspect $[11]"]),
    "no lineage": (edited(12, "", GONE), ["missing-aspect $[11]"]),
    "no Gateway instance": (edited(2, "", GONE), ["missing-aspect $[1]"]),
    "no Gateway job": (SOUND[:11], ["instance-mismatch $[1].entityUrn"]),
    "a dangling input": (edited(8, INPUTS, edges(urn("gone"))), [DANGLING_RAW]),
    "an input that is no URN": (
        edited(8, INPUTS, edges("raw")),
        [f"invalid-urn $[8]{INPUTS}[0].destinationUrn"],
    ),
    "a dangling output": (
        edited(8, OUTPUTS, edges(urn("gone"))),
        [f"dangling-edge $[8]{OUTPUTS}[0].destinationUrn"],
    ),
    "another model's output": (edited(3, f"{JSON}.name", "x"), [f"name-mismatch $[8]{OUTPUTS}"]),
    "one output of two jobs": (
        [*SOUND, *job("z", "flink", [], [CLEAN])],
        [f"invalid-edge $[14]{OUTPUTS}", f"name-mismatch $[14]{OUTPUTS}"],
    ),
    "Flink writes a virtual topic": (
        edited(11, f"{JSON}.type", {"string": "flink"}),
        [f"invalid-edge $[12]{OUTPUTS}", "instance-mismatch $[1].entityUrn"],
    ),
    "a job of another flow": (
        renamed(SOUND, "shop,PROD),view", "x,PROD),view"),
        ["flow-mismatch $[11].entityUrn"],
    ),
    "a dataset of another fabric": (
        renamed(SOUND, "raw,PROD", "raw,DEV"),
        ["fabric-mismatch $[5].entityUrn", DANGLING_RAW],
    ),
    "a prefix and no topic": (
        renamed(SOUND[:1] + SOUND[5:7], "main.raw", "main. "),
        [f"instance-mismatch $[2]{JSON}.instance"],
    ),
    "two Kafka instances": (
        [*SOUND[:7], *dataset("x", "kafka", "other"), *SOUND[7:]],
        ["instance-mismatch $[8]"],
    ),
}


@pytest.mark.parametrize("name", EDITS)
def test_a_broken_export(name):
    document, expected = EDITS[name]
    assert found(document) == expected


def test_one_fault_does_not_hide_the_next():
    document = edited(10, INPUTS, edges(CLEAN, VIEW), edited(8, INPUTS, None))
    document = edited(2, f"{JSON}.platform", "x", edited(4, f"{JSON}.platform", 1, document))
    assert found(edited(6, f"{JSON}.platform", "x", document)) == [
        f"wrong-value $[4]{JSON}.platform",
        f"wrong-value $[8]{INPUTS}",
        f"wrong-order $[10]{INPUTS}",
        f"instance-mismatch $[2]{JSON}.platform",
        f"instance-mismatch $[6]{JSON}.platform",
    ]


def test_edges_may_leave_a_subset_but_not_its_fabric():
    assert found(SOUND[:1] + SOUND[7:], subset=True) == []
    assert len(found(SOUND[:1] + SOUND[7:])) == 6
    foreign = edited(8, INPUTS, edges(urn("raw", fabric="DEV")))
    assert found(foreign, subset=True) == [f"fabric-mismatch $[8]{INPUTS}[0].destinationUrn"]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (
            edited(3, JSON, {"name": "a", "x": 1, "y": 2}),
            "lacks customProperties, tags, and may not hold 'x', 'y'",
        ),
        (edited(3, ".aspect", {"value": {}}), "lacks json, and may not hold 'value'"),
        (edited(3, ".changeType", GONE), "lacks changeType"),
        (edited(3, ".aspect", 1), "must be an object"),
        (edited(3, ".entityType", "x"), "must be dataFlow or dataset or dataJob"),
        (
            edited(3, ".aspectName", "x"),
            "must be datasetProperties or dataPlatformInstance on a dataset",
        ),
        ([*SOUND, SOUND[3]], "repeats the datasetProperties of $[3]"),
        (edited(5, f"{JSON}.name", "clean"), "'clean' is also the name of $[3]"),
    ],
)
def test_a_message_says_what_differs(document, message):
    assert validate(document)[0].message == message
