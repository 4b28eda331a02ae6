"""A contributor's first steps, with the real SDK: each template's claims are true."""

import os
import shutil

from tests.conformance.small_corpus import amend
from tests.oracle.support import ROOT
from tools.corpus import bless, new_case


def test_every_template_is_blessed_once_it_has_a_reason_and_a_rule(tmp_path, capsys):
    corpus = tmp_path / "fixtures"
    corpus.mkdir()
    shutil.copy(ROOT / "fixtures/rules.json", corpus)
    rules = {"export": "mapping.process", "build": "build.job", "retire": "retire.restored"}
    for command, rule in rules.items():
        case_id = f"valid/new/{command}"
        assert new_case.main([case_id, f"--command={command}", f"--corpus={corpus}"]) == 0
        amend(corpus / case_id / "case.json", why="It is mine.", rules=[rule])
    oracle = f"--oracle-python={os.environ['ORACLE_PYTHON']}"
    assert bless.main(["valid", f"--corpus={corpus}", oracle]) == 0
    assert capsys.readouterr().out.count("blessed valid/new/") == len(rules)
