"""Seeded histories of an operator's mistakes, none of which may take a fact from the catalog."""

import random

import yaml

from tests.publish.drawn import NAMES, draw_project
from tests.publish.support import write_project


def lost(before, after):
    """A job says truly how much of its column lineage is known, so that may change."""
    return [fact for fact in before - after if "streamt.columns" not in fact[3]]


def _alone(team, chance):
    team.run(chance.choice(NAMES))


def _wrong_environment(team, chance):
    assert team.run("-e", "dev", *chance.choice([[], ["--remove"]])).status == 1


def _unreadable_sql(team, chance):
    file = team.folder / chance.choice(NAMES) / "stream_project.yml"
    text = file.read_text(encoding="utf-8")
    slip = chance.choice([("SELECT", "EXPLAIN SELECT"), ("x, y", "x,, y")])
    file.write_text(text.replace(*slip, chance.randint(1, 2)), encoding="utf-8")
    team.run(*chance.choice([["."], *([name] for name in NAMES)]))
    file.write_text(text, encoding="utf-8")


def _copied_settings(team, chance):
    name, copy = chance.choice(NAMES), team.folder.with_name("copy")
    project = draw_project(chance, name) | {"project": {"name": "copy"}}
    write_project(copy, project, yaml.safe_load((team.folder / name / "datahub.yml").read_bytes()))
    team.run(str(copy), *chance.choice([[], ["--remove"]]))


def _during_a_crawl(team, chance):
    """A crawl is no drift, and a whole publish restores what it erased, even after a mistake."""
    assert team.run().status == 0
    for urn in [urn for urn in team.server.catalog.aspects if ":dataPlatform:kafka," in urn]:
        team.put(urn, "datasetProperties", {"customProperties": {}}, "kafka-run")
        team.put(urn, "globalTags", {"tags": []}, "kafka-run")
    assert team.run("--check").status == 0
    chance.choice(_SLIPS)(team, chance)
    assert team.run().status == 0


_SLIPS = [_alone, _wrong_environment, _unreadable_sql, _copied_settings]


def losses_after_mistakes(team, seed):
    """Publish two random projects whole, make each mistake, and give what each one lost."""
    chance = random.Random(seed)
    team.server.catalog.version = chance.choice(["v1.0.0", "v1.7.0"])
    settings = {"fabric": "PROD", "owners": {"default": "group"}, "platforms": {"s3": {}}}
    for _ in range(50):  # Many drawn projects have an error of `check`.
        for name in NAMES:
            project = draw_project(chance, name)
            write_project(team.folder / name, project, {"catalog_id": name, **settings})
        if team.run().status == 0:
            break
    before, losses = team.facts(), []
    assert before
    for mistake in chance.sample([*_SLIPS, _during_a_crawl], 5):
        mistake(team, chance)
        losses += [(mistake.__name__, fact) for fact in lost(before, team.facts())]
    return losses
