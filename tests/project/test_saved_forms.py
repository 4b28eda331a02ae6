"""Every example, saved again as editors and generators save it, gives the same export."""

import codecs
import json

import pytest
import yaml

from streamt_conformance import workspace
from streamt_conformance.corpus import load_cases
from streamt_datahub import export
from tests.support import CORPUS, api_options

EXAMPLES = load_cases(CORPUS, ["valid/examples/*"])


class TextLoader(yaml.CSafeLoader):
    """Resolves nulls and merges, and leaves every other scalar as it was typed."""


for name in "bool", "int", "float", "timestamp":
    TextLoader.add_constructor(f"tag:yaml.org,2002:{name}", TextLoader.construct_scalar)


def regenerated(**style):
    return lambda text: yaml.safe_dump(yaml.load(text, TextLoader), **style).encode()


ENCODINGS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "PowerShell": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}
STYLES = {
    "markers": lambda text: f"%YAML 1.2\n# 注 é\n---\n{text.removeprefix('---')}\n...\n".encode(),
    "sorted keys": regenerated(allow_unicode=True, width=30),
    "flow style": regenerated(default_flow_style=True),
    "all quoted": regenerated(default_style="'", indent=7),
    "explicit tags": regenerated(canonical=True),
    "JSON": lambda text: json.dumps(yaml.load(text, TextLoader), ensure_ascii=False).encode(),
}


@pytest.mark.parametrize("form", [*ENCODINGS, *STYLES])
@pytest.mark.parametrize("case", EXAMPLES, ids=lambda case: case.folder.name)
def test_an_example_saved_in_another_form(case, form, tmp_path, monkeypatch):
    workspace.prepare(case, tmp_path)
    suffixes = (".yml", ".yaml", ".j2") if form in ENCODINGS else (".yml", ".yaml")
    files = [path for path in tmp_path.rglob("*") if path.suffix in suffixes]
    assert len(files) > 1
    for path in files:
        path.write_bytes((ENCODINGS | STYLES)[form](path.read_text(encoding="utf-8-sig")))
    for name, value in case.environ.items():
        monkeypatch.setenv(name, value)
    assert export(tmp_path / "project", **api_options(case)).content == case.golden
