"""Small projects and ways to export them, shared by the exporter's tests."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from streamt_conformance.corpus import Subcommand, load_cases
from streamt_datahub import ExportError, build, export
from tools.corpus.in_process import run_in_process

CORPUS = Path(__file__).parents[1] / "fixtures"
PAYMENTS = CORPUS / "valid/examples/payments"

HEADER = "project: {name: shop}\n"
SHOP = HEADER + "sources:\n  - {name: raw, topic: orders}\n"
CONFIG = "catalog_id: shop\nfabric: PROD\n"

OPTIONS = {
    "catalog_id": "shop",
    "fabric": "PROD",
    "gateway_platform_id": "conduktor",
    "gateway_platform_instance": "edge",
}
EXPORT = ["docs", "datahub", *(f"--{k.replace('_', '-')}={v}" for k, v in OPTIONS.items())]
STREAMT = [sys.executable, "-m", "streamt_datahub"]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and devices")


def write(folder, project, files=None):
    """Write the project file and any others, given as text or bytes, and return the folder."""
    for name, content in {"stream_project.yml": project, **(files or {})}.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def exported(folder, **options):
    return export(folder, **OPTIONS | options)


def refusal(folder, **options):
    with pytest.raises(ExportError) as caught:
        exported(folder, **options)
    return caught.value


def aspects(result, aspect_name):
    return [p["aspect"]["json"] for p in result.proposals if p["aspectName"] == aspect_name]


def api_options(case):
    """A case's options as keyword arguments, with None for a required one that is missing."""
    named = {key.replace("-", "_"): value for key, value in case.options.items()}
    required = {"catalog_id": None, "fabric": None} if case.command is Subcommand.EXPORT else {}
    return required | named


@cache  # Each load lists the whole corpus, so one serves every topic.
def _valid_and_invalid_cases():
    return load_cases(CORPUS, ["valid", "invalid"])


def api_cases(topic):
    """A topic's cases that export() or build() can show. Neither writes a file."""
    cases = [case for case in _valid_and_invalid_cases() if case.id.startswith(f"{topic}/")]
    assert cases, f"{topic} has no cases"
    return [
        case
        for case in cases
        if case.command in (Subcommand.EXPORT, Subcommand.BUILD)
        and "output-file" not in case.options
    ]


def built(folder, project, config="", files=None, **options):
    return build(
        write(folder, project, {"datahub.yml": CONFIG + config, **(files or {})}), **options
    )


def build_refusal(*arguments, **options):
    with pytest.raises(ExportError) as caught:
        built(*arguments, **options)
    return caught.value


def payments_export():
    return json.loads((PAYMENTS / "expected.json").read_bytes())


def streamt(folder, *arguments, **environ):
    """Run the command in this process. The outcome has status, stdout and stderr."""
    return run_in_process(arguments, folder, environ)


def streamt_process(folder, *arguments, **popen):
    popen = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 300, **popen}
    return subprocess.run([*STREAMT, *arguments], cwd=folder, check=False, **popen)
