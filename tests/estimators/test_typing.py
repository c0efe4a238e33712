"""The public names are lazy at run time, and visible to a type checker."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

import hdlss


def test_static_imports_match_lazy_imports():
    tree = ast.parse(Path(hdlss.__file__).read_text("utf-8"))
    (block,) = (node for node in tree.body if isinstance(node, ast.If))
    static = {alias.asname: node.module for node in block.body for alias in node.names}
    assert static == {name: f"hdlss.{module}" for name, module in hdlss._MODULE_BY_NAME.items()}
    assert all(callable(getattr(hdlss, name)) for name in hdlss.__all__)


def test_import_does_not_load_numpy():
    code = "import sys, hdlss; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.slow
def test_mypy_sees_signatures(tmp_path):
    lines = ["import hdlss", *(f"reveal_type(hdlss.{name})" for name in hdlss.__all__)]
    lines += ["hdlss.DWD(q='one')", "hdlss.DVD"]
    (script := tmp_path / "usage.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", script]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False).stdout
    revealed = re.findall(r'Revealed type is "(.*)"', output)
    assert len(revealed) == len(hdlss.__all__)
    assert all(re.match(r"def |Overload", signature) for signature in revealed)
    assert "[arg-type]" in output and "[attr-defined]" in output
