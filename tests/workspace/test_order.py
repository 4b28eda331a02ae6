"""The order of declarations changes no byte, no warning and no error."""

import random

import pytest
import yaml

from streamt_datahub import ExportError, build
from tests.support import CORPUS, api_cases, write

TOPICS = ["build-clusters", "build-exposures", "build-owners", "build-sinks", "build-tags"]


def result(folder):
    try:
        done = build(folder)
    except ExportError as error:
        return error.location
    return done.content, done.warnings


@pytest.mark.parametrize(
    "topic",
    [
        f"{kind}/{name}"
        for kind in ("valid", "invalid")
        for name in TOPICS
        if (CORPUS / kind / name).exists()
    ],
)
def test_shuffled_declarations_give_the_same_result(topic, tmp_path):
    for number, case in enumerate(api_cases(topic)):
        folder = case.folder / "project"
        if case.options or case.hex_files or len(list(folder.iterdir())) > 2:
            continue
        # As a tree of nodes, so that every scalar keeps its spelling.
        root = yaml.compose((folder / "stream_project.yml").read_bytes(), yaml.CSafeLoader)
        for key, section in root.value:
            if key.value in ("sources", "models", "exposures"):
                random.Random(number).shuffle(section.value)
        config = {"datahub.yml": (folder / "datahub.yml").read_bytes()}
        shuffled = write(tmp_path / str(number), yaml.serialize(root), config)
        assert result(shuffled) == result(folder), case.id
