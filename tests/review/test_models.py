"""`diff` and `impact` against a brute-force model, which never looks at a metadata file.

A world is three projects' jobs. The real builder turns it into files, from SQL.
"""

import random
from typing import NamedTuple

import pytest

from tests.review import builds
from tests.review.support import job_urn, topic_urn

PROJECTS = "p0", "p1", "p2"
COLUMNS = "a", "b", "c"
YES, MAYBE, NO = "yes", "maybe", "no"


class Job(NamedTuple):
    name: str
    project: str
    # complete, partial or unknown; or `exposure`, which writes nothing.
    state: str
    topic: str | None
    inputs: list[str]
    # Each output column, with the (topic, column) pairs in its expression.
    outputs: dict[str, set]
    filters: set

    def writes(self, column):
        if self.state != "unknown" and column in self.outputs:
            return YES
        return NO if self.state == "complete" else MAYBE

    def reads(self, pair):
        if self.state in ("complete", "partial") and pair in self.filters.union(
            *self.outputs.values()
        ):
            return YES
        return NO if self.state == "complete" else MAYBE


def random_world(rng):
    topics, world = {"raw": COLUMNS}, []
    for number in range(8):
        inputs = rng.sample(sorted(topics), rng.randint(1, min(2, len(topics))))
        pairs = [(topic, column) for topic in inputs for column in topics[topic]]
        outputs = {c: set(rng.choices(pairs, k=2)) for c in rng.sample(COLUMNS, rng.randint(2, 3))}
        filters = set(rng.choices(pairs, k=rng.randint(0, 1)))
        state = rng.choice(["complete"] * 5 + ["partial", "unknown", "exposure"])
        topic = None if state == "exposure" else f"t{number}"
        project = rng.choice(PROJECTS) if number > 1 else "p0"
        world.append(Job(f"j{number}", project, state, topic, inputs, outputs, filters))
        topics |= {topic: sorted(outputs)} if topic else {}
    return world


def edited(world, rng):
    """Some changes to the jobs of p0. Each project then fixes its own SQL, and no other's."""
    world = list(world)
    for _ in range(rng.randint(1, 3)):
        if not (ours := [job for job in world if job.project == "p0" and job.topic]):
            break
        job = rng.choice(ours)
        fewer = dict(list(job.outputs.items())[1:]) or job.outputs
        world.remove(job)
        world += rng.choice(
            [
                [],
                [job._replace(name=f"{job.name}x")],
                [job._replace(topic=f"{job.topic}x")],
                [job._replace(project="p1")],
                [job._replace(project="p1", outputs=fewer)],
                [job._replace(outputs=fewer)],
                [job._replace(outputs=fewer, state=rng.choice(["complete", "partial", "unknown"]))],
            ]
        )
    return [without_own_dropped_columns(job, world) for job in world]


def without_own_dropped_columns(job, world):
    own = [each for each in world if each.project == job.project]
    gone = {(each.topic, c) for each in own for c in COLUMNS if c not in each.outputs}
    outputs = {column: origins - gone for column, origins in job.outputs.items()}
    return job._replace(outputs=outputs, filters=job.filters - gone)


def sql(job, names):
    def total(pairs):
        return " + ".join(f"{topic}.{column}" for topic, column in sorted(pairs)) or "1"

    selected = [f"{total(origins)} AS {column}" for column, origins in job.outputs.items()]
    selected += {"partial": ["1 + 1"], "unknown": ["( ("]}.get(job.state, [])
    tables = ", ".join(f"<{names[topic]}> AS {topic}" for topic in job.inputs)
    return f"SELECT {', '.join(selected)} FROM {tables} WHERE {total(job.filters)} > 0"


def save(desk, world, project, name):
    jobs = [job for job in world if job.project == project]
    own = {job.topic: job.name for job in jobs}
    others = sorted({topic for job in jobs for topic in job.inputs} - own.keys())
    names = {topic: topic for topic in others} | own
    declared = [builds.source(topic) for topic in others] + [
        builds.model(job.name, sql(job, names), topic={"name": job.topic})
        if job.topic
        else builds.exposure(job.name, *map(names.get, job.inputs), type="api")
        for job in jobs
    ]
    return desk.save(builds.built(project, *declared), name)


def urn(job):
    return job_urn(job.name if job.topic else f"exposure.{job.name}", job.project)


def expected_breaks(old, new):
    """(topic, column, reader) for certain and for possible breaks. The column "" is the topic."""
    certain, possible, unnamed = set(), set(), set()
    for was in (job for job in old if job.project == "p0" and job.topic):
        now = next((job for job in new if job.topic == was.topic), None)
        for reader in (job for job in new if was.topic in job.inputs):
            for column in COLUMNS if now else [""]:
                entry = topic_urn(was.topic), column, urn(reader)
                had, reads = was.writes(column), reader.reads((was.topic, column))
                if now and now.state == "complete" and reader.state == "unknown":
                    own = (job for job in old if job.project == "p0" and urn(job) == urn(reader))
                    reads = YES if next(own, reader).reads((was.topic, column)) == YES else reads
                if not now or (had != NO and now.writes(column) == NO and reads == YES):
                    certain.add(entry)
                elif had == YES and now.writes(column) != YES and reads != NO:
                    possible.add(entry)
            if now and was.writes("z") == reader.reads("z") == MAYBE and now.writes("z") == NO:
                unnamed.add((topic_urn(was.topic), urn(reader)))
    return certain, possible, unnamed


def entries(breaks):
    return {
        (each["dataset"], column, each["reader"]["urn"])
        for each in breaks
        if each["columns"] is not None
        for column in each["columns"] or [""]
    }


@pytest.mark.parametrize("batch", range(3))
def test_diff_finds_exactly_the_breaks_of_the_model(desk, batch):
    rng, seen = random.Random(batch), set()
    for _ in range(25):
        old = random_world(rng)
        new = edited(old, rng)
        files = [save(desk, new, project, f"{project}.json") for project in PROJECTS]
        old_file = save(desk, old, "p0", "old.json")
        result = desk.envelope("diff", old_file, files[0], *files, "--fail-on", "breaking")
        data, (certain, possible, unnamed) = result["data"], expected_breaks(old, new)
        assert (entries(data["breaks"]), entries(data["may_break"])) == (certain, possible)
        warned = {(each["dataset"], each["reader"]["urn"]) for each in data["may_break"]}
        assert warned == unnamed | {(topic, reader) for topic, _, reader in possible}
        assert result["exit"] == bool(certain)
        gave = {job.topic for job in old if job.project == "p0" and job.topic}
        moved = {topic_urn(job.topic) for job in new if job.project != "p0" and job.topic in gave}
        assert {each["dataset"] for each in data["taken_over"]} == moved
        assert moved.isdisjoint(data["left_behind"])
        assert data["different"] == (desk.read(old_file) != desk.read(files[0]))
        seen |= {"column" if column else "topic" for _, column, _ in certain}
        seen |= {name for name, found in (("possible", possible), ("moved", moved)) if found}
    assert seen == {"topic", "column", "possible", "moved"}


def past(world, jobs):
    """These jobs, and every topic and job after them."""
    reached = set(map(urn, jobs))
    for job in world:  # Each comes after the writers of its inputs.
        if urn(job) in reached or reached & set(map(topic_urn, job.inputs)):
            reached |= {urn(job), *([topic_urn(job.topic)] if job.topic else [])}
    return reached


def expected_impact(world, start):
    columns, certain, doubtful = {start}, set(), []
    for job in world:
        arriving = {pair for pair in columns if pair[0] in job.inputs}
        read = {pair for pair in arriving if job.reads(pair) == YES}
        columns |= {(job.topic, name) for name, origins in job.outputs.items() if origins & read}
        certain |= {urn(job)} if read else set()
        if arriving and (job.state != "complete" or read.difference(*job.outputs.values())):
            doubtful.append(job)
    certain |= {topic_urn(topic) for topic, _ in columns - {start}}
    derived = {(topic_urn(topic), column) for topic, column in columns - {start}}
    return certain, past(world, doubtful) - certain, derived


@pytest.mark.parametrize("batch", range(3))
def test_impact_reaches_exactly_what_the_model_does(desk, batch):
    rng, seen = random.Random(batch), set()
    for _ in range(15):
        world = random_world(rng)
        files = [save(desk, world, project, f"{project}.json") for project in PROJECTS]
        topic = rng.choice([job.inputs[0] for job in world[:4]])
        data = desk.envelope("impact", *files, "--of", topic)["data"]
        readers = [job for job in world if topic in job.inputs]
        assert ({n["urn"] for n in data["certain"]}, data["possible"]) == (past(world, readers), [])

        for column in next((job.outputs for job in world if job.topic == topic), COLUMNS):
            data = desk.envelope("impact", *files, "--of", topic, "--column", column)["data"]
            found = [{node["urn"] for node in data[key]} for key in ("certain", "possible")]
            derived = {(node["urn"], name) for node in data["certain"] for name in node["columns"]}
            assert (*found, derived) == expected_impact(world, (topic, column))
            seen |= {node["doubt"] for node in data["certain"] + data["possible"]}
    assert seen == {None, "rows", "open-columns"}
