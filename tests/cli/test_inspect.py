"""The command `hdlss inspect`."""

import json
import os
import subprocess
import sys

import pytest
from support import SRBCT

from hdlss.cli import main


def test_inspect_prints_json(write, capsys):
    matrix = write("a {b}/m.csv", "gene,s1,s2,s3\ng1,1,2,30\ng2,5,,40\n")
    sheet = write("a {b}/s.csv", 'id,kind\ns1,<script>\ns2,"a,b"\ns3,$(x)\n')
    options = ["--samples", str(sheet), "--label", "KIND", "--classes", '<script>, "a,b"', "--json"]
    assert main(["inspect", str(matrix), *options]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["samples"], summary["genes"]) == (["s1", "s2"], ["g1", "g2"])
    assert summary["classes"] == {"<script>": 1, "a,b": 1}
    assert (summary["missing"], summary["mean"], summary["scale"]) == (1, 8 / 3, "counts")


def test_inspect_reads_shipped_example(capsys):
    assert (
        main(["inspect", str(SRBCT / "data.csv.gz"), "--samples", str(SRBCT / "labels.csv")]) == 0
    )
    out = capsys.readouterr().out
    assert "Samples  83" in out and "Genes    2,308" in out and "'EWS' (29)" in out


def test_control_characters_never_reach_the_terminal(write, capsys):
    text = 'gene,"s\x1b[2J\n1",s2\nkind,\x07a,b\u202e\ng\x9b1,1,2\ng2,3,4\n'
    assert main(["inspect", str(write("m.csv", text)), "--label", "kind"]) == 0
    assert main(["inspect", str(write("m\x1b.csv", text.replace("3", "\x1b")))]) == 2
    out, err = capsys.readouterr()
    assert r"'s\x1b[2J\n1'" in out and err.count("\n") == 1
    assert (out + err).replace("\n", "").isprintable()


def test_text_is_read_without_heavy_imports(write):
    code = (
        "import sys; from hdlss.cli import main; main(['inspect', sys.argv[1]]);"
        "sys.exit(', '.join({'pandas', 'scipy', 'sklearn'} & set(sys.modules)) or 0)"
    )
    matrix = write("m.csv", "gene,s1\ng1,NA\ng2,1\n")
    result = subprocess.run([sys.executable, "-c", code, matrix], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_inspect_supports_ascii_locale(write):
    matrix = write("m.csv", "gene,s1,s2\nTNFα,1,2\n")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    code = "import sys; from hdlss.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "inspect", matrix]
    result = subprocess.run(command, capture_output=True, env=os.environ | ascii_only)
    assert (result.returncode, "'TNFα'".encode() in result.stdout) == (0, True)


def test_expanded_glob_suggests_quotes(write, capsys):
    with pytest.raises(SystemExit):
        main(["inspect", *(str(write(f"{name}.txt", "g\t1\n")) for name in "abc")])
    assert "put their pattern in quotes" in capsys.readouterr().err
