"""The example's CI script, in a sub-folder of a real git repository."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.review.support import MONOREPO, job_urn
from tests.support import posix_only, streamt

pytestmark = [posix_only, pytest.mark.slow]

BUILDS = ["catalogs/finance.json", "catalogs/orders.json", "catalogs/risk.json"]
PAID_ORDERS = "topic `orders.paid.v1` (`paid_orders`)"
BIG_SPENDERS = "flink job `big_spenders` of `risk` [owner: group `risk-team`]"


class Repository:
    def __init__(self, root):
        self.folder = root / "repo/data platform"
        shutil.copytree(MONOREPO, self.folder, ignore=shutil.ignore_patterns("catalogs", "out"))
        # DataHub's command is the one thing that is not real: it records what it is given.
        (root / "datahub").write_text(f'#!/bin/sh\necho "$FILE" >> "{root}/ingested"\n')
        (root / "datahub").chmod(0o755)
        self.log = root / "ingested"
        path = os.pathsep.join([str(root), str(Path(sys.executable).parent), os.environ["PATH"]])
        self.environ = {"PATH": path, "HOME": str(root), "GIT_CONFIG_NOSYSTEM": "1"}
        self.git("init", "--initial-branch", "main", "..")
        self.git("commit", "--allow-empty", "--message", "Start")

    def run(self, *command, **environ):
        options = {"cwd": self.folder, "env": self.environ | environ, "text": True, "timeout": 300}
        return subprocess.run(command, capture_output=True, check=False, **options)

    def git(self, *arguments):
        done = self.run("git", "-c", "user.name=CI", "-c", "user.email=ci@example.com", *arguments)
        assert done.returncode == 0, done.stderr

    def edit(self, file, old, new):
        path = self.folder / "projects" / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def commit(self):
        for project in filter(Path.is_dir, (self.folder / "projects").iterdir()):
            build = ["-p", str(project), "--output-file", f"catalogs/{project.name}.json"]
            assert streamt(self.folder, "datahub", "build", *build).status == 0
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "Change")

    def propose(self, **environ):
        self.git("checkout", "-B", "change")
        self.commit()
        return self.run("bash", "ci/datahub.sh", "review", "main", **environ)

    def ingest(self, **environ):
        self.git("tag", "--force", "ingested", "main")
        self.git("checkout", "-B", "main")
        done = self.run("bash", "ci/datahub.sh", "ingest", "ingested", **environ)
        assert done.returncode == 0, done.stderr
        return self.log.read_text().split()

    def section(self, heading):
        comment = (self.folder / "out/comment.md").read_text()
        blocks = comment.split(f"**{heading} (")[1:]
        return [
            line[2:]
            for block in blocks
            for line in block.split("\n\n")[1].splitlines()
            if line[0] == "-"
        ]

    def retired(self, name):
        proposals = json.loads((self.folder / f"out/retire/{name}.json").read_bytes())
        return [each["entityUrn"] for each in proposals if each["aspectName"] == "status"]


@pytest.fixture
def empty(tmp_path):
    return Repository(tmp_path)


@pytest.fixture
def repo(empty):
    """With the example on the main branch."""
    empty.commit()
    return empty


def test_a_first_pull_request(empty):
    (empty.folder / "projects/README.md").write_text("This is no project.")
    done = empty.propose()
    assert (done.returncode, done.stderr) == (0, "")
    assert {"flow `finance`", "flow `orders`", "flow `risk`"} < set(empty.section("Added"))
    assert empty.ingest() == BUILDS


def test_a_rename_passes_and_retires_the_old_job(repo):
    repo.edit("orders/stream_project.yml", "name: paid_orders", "name: settled_orders")
    assert repo.propose().returncode == 0
    assert repo.section("Likely renames") == [
        "flink job `paid_orders` is now flink job `settled_orders`: same output"
    ]
    assert repo.ingest() == ["out/retire/orders.json", *BUILDS]
    assert repo.retired("orders") == [job_urn("paid_orders", "orders")]


def test_a_dropped_column_fails_until_its_reader_changes(repo):
    repo.edit("orders/stream_project.yml", "order_id, email,", "order_id,")
    assert repo.propose().returncode == 1
    comment = (repo.folder / "out/comment.md").read_text()
    assert f"column `email` of {PAID_ORDERS} is no longer written, and {BIG_SPENDERS}" in comment
    repo.edit("risk/stream_project.yml", "email", "country")
    assert repo.propose().returncode == 0
    [console] = repo.section("May break")
    assert "exposure `review_console` of `risk`" in console


def test_a_model_changes_teams(repo):
    orders = (repo.folder / "projects/orders/stream_project.yml").read_text()
    refunds = orders[orders.index("  - name: refunded_orders") :]
    finance = "finance/stream_project.yml"
    repo.edit(
        finance,
        "refunds\n    topic: orders.refunded.v1",
        "checkouts\n    topic: checkout.events.v1",
    )
    repo.edit(finance, 'source("refunds")', 'ref("refunded_orders")')
    repo.edit(finance, "models:\n", "models:\n" + refunds.replace("orders-team", "finance-team"))
    half_done = repo.propose()
    assert (half_done.returncode, "shared-writer" in half_done.stdout) == (1, True)

    repo.edit("orders/stream_project.yml", refunds, "")
    assert repo.propose().returncode == 0
    [moved] = repo.section("Moved to another project")
    assert "is now written by flink job `refunded_orders` of `finance`" in moved
    left = repo.section("Left behind in DataHub, since an ingest never deletes")
    assert left == [f"`{job_urn('refunded_orders', 'orders')}`"]
    assert repo.ingest() == ["out/retire/orders.json", *BUILDS]


def test_a_changed_instance_fails_until_every_project_has_it(repo):
    repo.edit("orders/datahub.yml", "instance: main", "instance: core")
    done = repo.propose()
    assert (done.returncode, done.stdout.count("warning unlinked-topic")) == (1, 3)
    assert f"{PAID_ORDERS} is no longer written, and {BIG_SPENDERS} reads it" in repo.section(
        "Breaks"
    )
    for project in "finance", "risk":
        repo.edit(f"{project}/datahub.yml", "instance: main", "instance: core")
    assert (repo.propose().returncode, repo.section("Breaks")) == (0, [])


def test_a_deleted_project_needs_force(repo):
    repo.git("rm", "-r", "projects/risk")
    assert repo.propose().returncode == 1  # Its file is still there.
    repo.git("rm", "catalogs/risk.json")
    done = repo.propose(FORCE="0")
    assert (done.returncode, "too-much-retired" in done.stderr) == (1, True)
    assert repo.ingest(FORCE="1") == ["out/retire/risk.json", *BUILDS[:2]]
    assert len(repo.retired("risk")) == 3


def test_a_renamed_folder_breaks_nobody(repo):
    repo.git("mv", "projects/orders", "projects/shop")
    repo.git("rm", "catalogs/orders.json")
    assert (repo.propose(FORCE="1").returncode, repo.section("Breaks")) == (0, [])


def test_a_project_with_environments_takes_the_variable(repo):
    repo.edit("risk/datahub.yml", "fabric: PROD", "fabric: PROD\nenvironments: {prod: {}}")
    assert repo.run("bash", "ci/datahub.sh", "review", "main", STREAMT_ENV="prod").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("ingest main", "projects/risk"), ("ingest absent", "absent"), ("reveiw main", "Give review")],
)
def test_a_stale_file_or_a_wrong_argument_stops_the_script(repo, arguments, cause):
    if cause == "projects/risk":
        repo.edit("risk/stream_project.yml", "risk-team", "fraud-team")
    done = repo.run("bash", "ci/datahub.sh", *arguments.split())
    assert (done.returncode != 0, repo.log.exists()) == (True, False)
    assert cause in done.stderr
