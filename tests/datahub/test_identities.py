"""What an error about a URN tells its reader."""

import pytest

from tests.support import HEADER, SHOP, refusal, write


@pytest.mark.parametrize(
    ("typed", "ending"),
    [(" non-prod", "; did you mean NON_PROD?"), ("production", "SANDBOX, CERT")],
)
def test_a_fabric_that_is_nearly_right_gets_a_hint(tmp_path, typed, ending):
    assert refusal(write(tmp_path, SHOP), fabric=typed).message.endswith(ending)


@pytest.mark.parametrize(
    ("instance", "ending"), [("eu", "210, instance prefix included (line"), (None, "210 (line")]
)
def test_a_long_topic_says_whether_its_instance_counts(tmp_path, instance, ending):
    write(tmp_path, SHOP.replace("orders", "t" * 211))
    assert ending in refusal(tmp_path, kafka_platform_instance=instance).message


def test_a_long_instance_says_where_its_limit_comes_from(tmp_path):
    error = refusal(write(tmp_path, SHOP), kafka_platform_instance="i" * 45)
    assert error.message.endswith("is 44, since the instance's whole URN may have 100")


def test_a_collision_names_the_later_location_and_both_lines(tmp_path):
    project = HEADER + "sources: [{name: a, topic: t}]\nmodels: [{name: z, topic: {name: t}}]\n"
    error = refusal(write(tmp_path, project))
    assert (error.location, [place.line for place in error._places]) == ("sources/a", [2, 3])


def test_a_virtual_topic_without_a_platform_names_its_line(tmp_path):
    model = "{name: v, gateway: {virtual_topic: {}}, sql: 'SELECT a FROM {{ source(\"raw\") }}'}"
    write(tmp_path, f"{SHOP}models: [{model}]")
    error = refusal(tmp_path, gateway_platform_id=None, gateway_platform_instance=None)
    assert [place.line for place in error._places] == [4]
