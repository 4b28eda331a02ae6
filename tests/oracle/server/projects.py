"""A project given as plain values, and the two exports of it."""

import yaml

import streamt_datahub
from tests.support import write


def build(folder, project, config):
    write(folder, yaml.safe_dump(project), {"datahub.yml": yaml.safe_dump(config)})
    return streamt_datahub.build(folder)


def export(folder, project, config):
    return streamt_datahub.export(
        write(folder, yaml.safe_dump(project)),
        catalog_id=config["catalog_id"],
        fabric=config["fabric"],
        kafka_platform_instance=config.get("kafka", {}).get("instance"),
    )
