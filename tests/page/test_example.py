"""The example is fit to copy: it has no warning, and its workflow gates a pull request."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.page.workspaces import SHOP, changed_shop, run
from tests.support import posix_only


@pytest.mark.parametrize(
    "command",
    ["check --strict", "build -p checkout", "build -p marketing --with ."],
)
def test_it_has_no_warning(command):
    envelope = json.loads(run(SHOP, *command.split(), "--output=json").stdout)
    assert (envelope["status"], envelope["warnings"]) == ("ok", [])


@posix_only
def test_its_workflow_fails_on_a_break_and_still_writes_the_summary(tmp_path):
    clone, summary = shutil.copytree(SHOP, tmp_path / "clone"), tmp_path / "summary.md"
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    environment = {"PATH": path, "GITHUB_STEP_SUMMARY": str(summary)}

    def call(*command):
        return subprocess.run(command, cwd=clone, env=environment, check=False).returncode

    author = "-c", "user.name=test", "-c", "user.email=test@example.com"
    for command in (
        "init -q",
        "add .",
        "commit -qm base",
        "update-ref refs/remotes/origin/main HEAD",
    ):
        assert call("git", *author, *command.split()) == 0
    workflow = yaml.safe_load((SHOP / ".github/workflows/lineage.yml").read_bytes())
    # How GitHub runs a step.
    gate, summarize = (("bash", "-ec", e["run"]) for e in workflow["jobs"]["review"]["steps"][-2:])
    assert call(*gate) == 0
    shutil.copytree(changed_shop(tmp_path / "new"), clone, dirs_exist_ok=True)
    assert call(*gate) == call(*summarize) == 1
    assert "`customer_value`" in summary.read_text(encoding="utf-8")
