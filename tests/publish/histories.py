"""Seeded histories of publishes, and the law that each must keep.

After any history, each publish stopped at any request or not, one whole publish leaves what it
would leave on a server that never saw the others. A second writes nothing. What others wrote stays.
"""

import itertools
import json
import random
import re
from contextlib import closing
from typing import NamedTuple

from oracle.standin.catalog import Catalog
from oracle.standin.server import Reply
from streamt_datahub.publish import steps
from streamt_datahub.publish.address import Address
from streamt_datahub.publish.errors import PublishError
from streamt_datahub.publish.flows import Task, flows_of
from streamt_datahub.publish.record import record_key
from streamt_datahub.publish.server import Server
from streamt_datahub.workspace.builds import build_projects
from tests.oracle.server.other_writers import ANN, CRAWL, CRAWLED, OWNERS, TAGS, tags_and_owners
from tests.oracle.server.support import upsert
from tests.publish.drawn import NAMES, draw_config, draw_project
from tests.publish.overlaps import interleavings
from tests.publish.support import NEVER_RETIRED, facts, write_project

VERSIONS = ["v0.15.0.1", "v1.0.0", "v1.1.0", "v1.2.0", "v1.3.0", "v1.7.0"]
# Half of the topics have entries that a plain patch would merge, and half only entries like ours.
SEED_FILE = [
    *CRAWL,
    *(proposal for urn in CRAWLED[::2] for proposal in tags_and_owners(urn)),
    *(upsert(urn, "globalTags", {"tags": TAGS[:1]}) for urn in CRAWLED[1::2]),
    *(upsert(urn, "ownership", {"owners": OWNERS[:5]}) for urn in CRAWLED[1::2]),
]


class Step(NamedTuple):
    version: str
    # What another writer does first: a kind, and a topic.
    other: tuple[str, str]
    # Of one project, or of both.
    task: Task
    # The number of the request that fails, if the publish makes that many.
    stop_at: int | None = None


def history(seed, folder):
    """Some steps, of which the last publishes both projects whole."""
    chance, configs, drawn = random.Random(seed), {}, []
    length = chance.randint(3, 6)
    # Most histories start before 1.3, and end with it or later.
    ends = sorted(chance.choices(range(len(VERSIONS)), k=2)) if seed % 3 == 0 else None
    first, last = ends or (chance.randrange(4), chance.choice([3, 4, 5, 5]))
    upgrade_at = chance.randrange(1, length)
    for number in range(length):
        is_last = number == length - 1
        names = NAMES if is_last or chance.random() < 0.4 else [chance.choice(NAMES)]
        for name in names:
            configs[name] = config = draw_config(chance, name, configs.get(name, {}))
            if len(names) > 1 and config["descriptions"] == "all":
                config["descriptions"] = "models"  # Or the two would be refused.
            write_project(folder / name, draw_project(chance, name), config)
        task = task_of(*(folder / name for name in names))
        other = chance.choice(["tag", "owner", "description", "crawl"]), chance.choice(CRAWLED)
        step = Step(VERSIONS[last if number >= upgrade_at else first], other, task)
        stop_at = chance.randrange(30) if chance.random() < 0.5 else None
        stopped = step._replace(task=task._replace(remove=seed % 4 == number), stop_at=stop_at)
        drawn.append(step if is_last else stopped)
    return drawn


def task_of(*folders):
    projects = build_projects(list(map(str, folders)), [], None)
    return Task(flows_of(projects), projects[0].workspace)


def publish(stand_in, task, stop_at=None, stores_first=False):
    """Whether it was stopped. With `stores_first`, the request is handled and its answer lost."""
    stand_in.requests.clear()
    fired = []

    def intercept(request):
        if len(stand_in.requests) - 1 != stop_at:
            return None
        fired.append(request)
        if stores_first:
            stand_in.answer(request)
        return Reply(None)

    stand_in.intercept = intercept
    try:
        with closing(Server(Address(stand_in.url, None, "test"), lambda text: None)) as server:
            steps.apply(server, steps.prepare(server, task))
    except PublishError:
        if not fired:
            raise
        return True
    assert not fired
    return False


def prepare_step(catalog, step):
    """Upgrade the server, and let the other writer act."""
    catalog.version = step.version
    kind, urn = step.other
    stored = catalog.aspects[urn]
    if kind == "crawl":
        catalog.ingest_file(CRAWL)
    elif kind == "description":
        value = {**stored["datasetProperties"], "description": "By a person."}
        catalog.ingest_file([upsert(urn, "datasetProperties", value)])
    else:
        aspect, array, entry = {
            "tag": ("globalTags", "tags", {"tag": "urn:li:tag:reviewed"}),
            "owner": ("ownership", "owners", {"owner": ANN, "type": "NONE"}),
        }[kind]
        entries = [each for each in stored[aspect][array] if each != entry]
        catalog.ingest_file([upsert(urn, aspect, {**stored[aspect], array: [*entries, entry]})])


class Law:
    """Checks one history on a stand-in, whose catalog it replaces."""

    def __init__(self, stand_in, drawn):
        self.stand_in, self.drawn, self.last = stand_in, drawn, drawn[-1]
        self.stops = 0

    def breaches(self):
        catalog = self._seeded()
        for number, step in enumerate(self.drawn[:-1]):
            prepare_step(catalog, step)
            self.stops += publish(self.stand_in, *step[2:], stores_first=number % 2)
        return self._compare([self._finish(self.drawn[:-1])], self.drawn)

    def breaches_at_every_request(self, number):
        """Stop one step at each of its requests in turn, before and after the server acts."""
        catalog, step, before = self._seeded(), self.drawn[number], self.drawn[: number + 1]
        for earlier in before[:-1]:
            prepare_step(catalog, earlier)
            publish(self.stand_in, earlier.task)
        prepare_step(catalog, step)
        start, states = dict(catalog.aspects), {}
        for stop_at, stores_first in ((n, each) for n in itertools.count() for each in (0, 1)):
            catalog.aspects = dict(start)
            if not publish(self.stand_in, step.task, stop_at, stores_first):
                break
            self.stops += 1
            # Each write of a record has a random mark, which makes no other state.
            states[re.sub("mark[^}]*", "", repr(catalog.aspects))] = catalog.aspects
        outcomes = []
        for catalog.aspects in states.values():
            outcomes.append(self._finish(before))
        return self._compare(outcomes, [*before, self.last])

    def breaches_of_overlaps(self, pauses):
        """Start the second step's publish at each request of the first's."""
        catalog, (first, second) = self._seeded(), self.drawn[:2]
        prepare_step(catalog, first)
        prepare_step(catalog, second)
        outcomes = []
        for pair in interleavings(catalog, first.task, second.task, pauses):
            self.stops += any(each.outcome != "done" for each in pair)
            outcomes.append(self._finish([first, second]))
            catalog.version = second.version
        return self._compare(outcomes, [first, second, self.last])

    def _seeded(self):
        catalog = Catalog(self.drawn[0].version, self.stand_in.catalog.engine)
        self.stand_in.catalog = catalog
        catalog.ingest_file(SEED_FILE)
        return catalog

    def _finish(self, before):
        """Remove the flows that were renamed, publish whole, and see that it is enough."""
        stand_in, catalog = self.stand_in, self.stand_in.catalog
        prepare_step(catalog, self.last)
        for flow_urn in sorted({urn for step in before for urn in step.task.flows}):
            if flow_urn not in self.last.task.flows and record_key(flow_urn).urn in catalog.aspects:
                publish(stand_in, Task({flow_urn: None}, remove=True))
        # What a renamed neighbour classified is in doubt, and would stay.
        publish(stand_in, self.last.task._replace(drop_unknown=True))
        publish(stand_in, self.last.task)
        assert [each for each in stand_in.requests if each.proposals] == []
        return facts(catalog.aspects)

    def _compare(self, outcomes, played):
        catalog = self._seeded()
        for step in played:
            prepare_step(catalog, step)
        theirs = facts(catalog.aspects)
        publish(self.stand_in, self.last.task)
        alone = facts(catalog.aspects)
        # With `descriptions` set, ours replaces another's, which does not come back.
        described = {
            (proposal["entityUrn"], operation["path"])
            for step in played
            for flow in step.task.flows.values()
            if "descriptions" in flow.set_choices
            for proposal in flow.proposals
            if proposal["aspectName"] == "datasetProperties"
            for operation in json.loads(proposal["aspect"]["value"])
        }
        with_schemas = {urn for urn, aspect, *_ in alone if aspect == "schemaMetadata"}
        breaches = set()
        for found in outcomes:
            differences = {
                "stale": (each for each in found - alone if _is_retired(each, with_schemas)),
                "missing": alone - theirs - found,
                "erased": (each for each in theirs - found if (each[0], each[2]) not in described),
            }
            breaches |= {(kind, *fact) for kind, each in differences.items() for fact in each}
        return breaches


def _is_retired(fact, with_schemas):
    """A schema is replaced by a later one, but it is never taken off its dataset."""
    urn, aspect, *_ = fact
    return urn in with_schemas if aspect == "schemaMetadata" else aspect not in NEVER_RETIRED
