"""Real Git repositories for the tests of `diff --base`."""

import shutil
import subprocess

import pytest

from tests.review.builds import model
from tests.review.folders import lay_out, source
from tests.review.support import Desk

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

RAW = source("signups", "id INT, mail STRING")
WRITER, READER = "bestellübersicht", "order desk"
PROJECTS = {
    WRITER: [RAW, model("clean", "SELECT id, mail FROM <signups>")],
    READER: [source("clean"), model("out", "SELECT mail FROM <clean>")],
}
NO_MAIL = PROJECTS | {WRITER: [RAW, model("clean", "SELECT id FROM <signups>")]}
BREAK = [("out", "missing-column", ["mail"])], []


def git(folder, *arguments):
    settings = ["user.name=test", "user.email=test@example.com", "protocol.file.allow=always"]
    command = ["git", *(word for each in settings for word in ("-c", each)), *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout


def new_repository(folder):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--initial-branch", "main")
    return folder


def commit(folder, projects=None, **settings):
    if projects is not None:
        lay_out(folder, projects, **settings)
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message", "Change")


def start_change(folder):
    """Commit all that is there to main, and go on in a new branch."""
    commit(folder)
    git(folder, "checkout", "-B", "change")
    git(folder, "branch", "--force", "main")


def review(folder, *words, base="main"):
    return Desk(folder).envelope("diff", "--base", base, "--fail-on", "breaking", *words)
