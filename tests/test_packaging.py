"""The environments agree, and the package works once installed outside the checkout."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from itertools import chain

import pandas as pd
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import ROOT, SRBCT

import hdlss

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PROJECT = PYPROJECT["project"]
SPARSE_H5AD = """
import sys, anndata, pandas, scipy.sparse
data = anndata.AnnData(pandas.read_csv(sys.argv[1], index_col=0))
data.X = scipy.sparse.csr_matrix(data.X)
data.write_h5ad(sys.argv[2])
"""


def test_conda_environment_matches_pyproject():
    *conda, pip = yaml.safe_load((ROOT / "envs" / "hdlss.yaml").read_text())["dependencies"]
    stated = {name.replace("-base>", ">") for name in [*conda, *pip["pip"]]}
    libraries = [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["h5ad"]]
    python = (ROOT / ".python-version").read_text().strip()
    assert stated == {*libraries, f"python={python}", "pip"}


def test_every_imported_package_is_declared():
    extras = chain(*PROJECT["optional-dependencies"].values())
    declared = {Requirement(line).name for line in [*PROJECT["dependencies"], *extras]}
    paths = [*ROOT.glob("src/**/*.py"), *ROOT.glob("workflow/**/*.py")]
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {node.names[0].name for node in nodes if isinstance(node, ast.Import)}
    local = {path.name for path in ROOT.glob("src/*")}
    packages = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - local
    distributions = packages_distributions()
    assert {canonicalize_name(distributions[name][0]) for name in packages} - declared == set()


def test_lock_satisfies_pyproject():
    locked = re.findall(r"^(\S+)==(\S+)", (ROOT / "requirements.lock").read_text(), re.MULTILINE)
    extras = [line for extra in PROJECT["optional-dependencies"].values() for line in extra]
    for line in [*PROJECT["dependencies"], *extras, *PYPROJECT["dependency-groups"]["dev"]]:
        requirement = Requirement(line)
        versions = [
            version for name, version in locked if name == canonicalize_name(requirement.name)
        ]
        assert versions, line
        assert all(version in requirement.specifier for version in versions), line


def test_citation_and_changelog_match_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == hdlss.__version__
    assert f"## {hdlss.__version__}" in (ROOT / "CHANGELOG.md").read_text()


def test_every_shipped_data_set_states_a_licence_that_the_metadata_names():
    package = ROOT / "src" / "hdlss"
    directories = {path.parent for path in [*package.rglob("*.gz"), *package.rglob("LICENSE")]}
    stated = {"MIT"}
    for directory in directories:
        assert any((directory / "LICENSE").match(glob) for glob in PROJECT["license-files"][1:])
        first = (directory / "LICENSE").read_text().splitlines()[0]
        stated |= set(first.removeprefix("SPDX-License-Identifier: ").split(" AND "))
    assert stated == set(PROJECT["license"].split(" AND "))


@pytest.mark.install
@pytest.mark.parametrize("source", ["wheel", "lowest", "git"])
def test_installed_package_runs_outside_checkout(tmp_path, source):
    """`lowest` is the wheel on the oldest version of each library that pyproject.toml allows."""
    uv, environment = shutil.which("uv") or ROOT / ".uv" / "bin" / "uv", tmp_path / "environment"
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run_command(*command):
        subprocess.run(command, cwd=tmp_path, env=clean, check=True)

    if source == "git":
        run_command(sys.executable, "-m", "venv", environment)
        run_command(environment / "bin" / "pip", "install", "--quiet", f"git+{ROOT.as_uri()}")
    else:
        run_command(uv, "build", "--quiet", "--out-dir", tmp_path, ROOT)
        run_command(uv, "venv", "--quiet", "--python", sys.executable, environment)
        install = uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", environment
        if source == "lowest":  # without the Slurm plugin, which would raise NumPy's floor
            oldest = "--resolution", "lowest-direct", "--extra", "h5ad"
            run_command(*install, *oldest, "--requirements", ROOT / "pyproject.toml")
        run_command(*install, *tmp_path.glob("*.whl"))
    notices = environment.glob("lib/*/site-packages/hdlss-*.dist-info/licenses/**/LICENSE")
    assert {"licenses", "srbct", "rnaseq"} <= {notice.parent.name for notice in notices}

    command, data = environment / "bin" / "hdlss", shutil.copytree(SRBCT, tmp_path / "srbct")
    only = "piling,solvers,rnaseq,srbct_tree"  # between them, every library that the study calls
    run_command(command, "study", "--out", "study", "--only", only, "--offline")
    errors = pd.read_csv(tmp_path / "study" / "results" / "errors.tsv", sep="\t")
    assert errors.query("experiment == 'rnaseq' and method == 'mdp'")["error"].item() < 0.03
    assert (tmp_path / "study" / "results" / "report.html").exists()

    matrix = data / "data.csv.gz"
    if source == "lowest":
        run_command(
            environment / "bin" / "python", "-c", SPARSE_H5AD, matrix, matrix := data / "x.h5ad"
        )
    inputs = matrix, "--samples", data / "labels.csv", "--label", "Class"
    run_command(command, "run", *inputs, "--out", "own")
    summary = pd.read_csv(tmp_path / "own" / "summary.tsv", sep="\t", index_col="method")
    assert summary.loc["best", "error"] < 0.15
    run_command(command, "predict", "own", *inputs, "--report", "validation.html")

    if source == "lowest":  # most of the libraries serve one format of input each
        run_command(*install, "pytest", "openpyxl", "psutil")
        run_command(environment / "bin" / "pytest", "-q", "-m", "not slow", ROOT / "tests" / "data")
