"""The tutorial's commands run, and print what it shows."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT

TUTORIAL = (ROOT / "docs/tutorial.md").read_text("utf-8")
STEPS = re.findall(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", TUTORIAL, re.DOTALL)


def test_tutorial_links_exist():
    targets = re.findall(r"\]\(([^)#]+)", TUTORIAL)
    assert targets and not [name for name in targets if not (ROOT / "docs" / name).exists()]


@pytest.mark.slow
def test_tutorial_commands_print_expected_output(tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for commands, expected in STEPS:
        run = subprocess.run(
            ["bash", "-ec", commands], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert run.returncode == 0, run.stderr
        printed = run.stderr + run.stdout
        assert doctest.OutputChecker().check_output(f"...{expected}...", printed, doctest.ELLIPSIS)

    predicted = pd.read_csv(tmp_path / "predicted.tsv", sep="\t")
    assert len(predicted) == 20 and (predicted.predicted == predicted.label).sum() >= 18
    assert "External validation" in (tmp_path / "validation.html").read_text("utf-8")
    assert (pd.read_csv(tmp_path / "my_panel/panel.tsv", sep="\t").role != "reference").sum() == 10
