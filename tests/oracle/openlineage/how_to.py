"""The settings and commands of the how-to on other catalogs, and the example to run them on."""

import os
import re
import shutil
import subprocess
import textwrap

import streamt_datahub
from tests.oracle.support import ROOT

_PAGE = (ROOT / "docs/how-to/other-catalogs.md").read_text(encoding="utf-8")
SETTINGS, CONNECTOR = re.findall("```yaml\n(.*?)```", _PAGE, re.DOTALL)
BUILD, TO_MARQUEZ, HIDE_JOB, TO_KAFKA = map(
    textwrap.dedent, re.findall("```sh\n(.*?)```", _PAGE, re.DOTALL)
)
EXAMPLE = ROOT / "examples/shop"


def copy_example(folder, settings=SETTINGS):
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
    for path in folder.glob("*/datahub.yml"):
        with path.open("a", encoding="utf-8") as file:
            file.write(settings)
    return folder


def shell(folder, script, **variables):
    # No proxy and no .curlrc, so that a request can reach only the server that a test names.
    environ = {"PATH": os.environ["PATH"], "HOME": str(folder), **variables}
    done = subprocess.run(["sh", "-c", script], cwd=folder, env=environ, timeout=600, check=False)
    return done.returncode


def built_lineage(folder):
    """What the DataHub build says of each job: its inputs, its outputs and its column edges.

    Names are in lower case, since that build lowers Snowflake's.
    """

    def name(urn):
        return urn.split(",")[1].lower()

    def column(urn):
        return name(urn), urn[:-1].rpartition(",")[2].split(".")[0].lower()

    jobs = {}
    for project in sorted(path.parent for path in folder.glob("*/datahub.yml")):
        for proposal in streamt_datahub.build(project, neighbours=[folder]).proposals:
            if proposal["aspectName"] not in ("dataJobInputOutput", "dashboardInfo"):
                continue
            aspect, job = proposal["aspect"]["json"], re.split("[,.]", proposal["entityUrn"])[-1]
            inputs = aspect.get("inputDatasetEdges", aspect.get("datasetEdges"))
            jobs[job.removesuffix(")")] = (
                {name(each["destinationUrn"]) for each in inputs},
                {name(each["destinationUrn"]) for each in aspect.get("outputDatasetEdges", ())},
                {
                    (column(origin), column(entry["downstreams"][0]))
                    for entry in aspect.get("fineGrainedLineages", ())
                    for origin in entry["upstreams"]
                },
            )
    return jobs
