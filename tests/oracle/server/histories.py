"""Seeded random histories of two projects that share topics, as the files that a team ingests."""

import json
import random
from dataclasses import dataclass

from tests.oracle.server.projects import build, export
from tests.publish.drawn import NAMES, draw_config, draw_project
from tests.support import streamt


@dataclass(frozen=True)
class Release:
    """One version of one project. `retirement` is what `retire` gives after the version before."""

    project: str
    plain: bool
    crawl_first: bool
    retirement: list
    proposals: list


def history(seed, folder):
    """Each version is drawn afresh from a few names, so things are renamed, leave and return."""
    chance, releases, configs, files = random.Random(seed), [], {}, {}
    for _ in range(chance.randint(3, 8)):
        name = chance.choice(NAMES)
        plain = name not in files and chance.random() < 0.2
        configs[name] = draw_config(chance, name, configs.get(name, {}))
        result = (export if plain else build)(folder, draw_project(chance, name), configs[name])
        retirement = _retire(folder, files.get(name, b"[]"), result.content)
        files[name] = result.content
        releases.append(Release(name, plain, chance.random() < 0.1, retirement, result.proposals))
    return releases


def _retire(folder, old, new):
    (folder / "old.json").write_bytes(old)
    (folder / "new.json").write_bytes(new)
    outcome = streamt(folder, "datahub", "retire", "old.json", "new.json", "--force")
    assert outcome.status == 0, outcome.stderr
    return json.loads(outcome.stdout)
