"""What changes a key, and what does not."""

import json
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from support import ROOT
from workflow_support import write_analysis_files

from hdlss.config.experiments import SHIPPED_DATASETS, apply_defaults
from hdlss.jobs import keys
from hdlss.jobs.plan import DATA_SCRIPTS, SCORING_SCRIPTS, Plan
from hdlss.utils import registry
from hdlss.utils.paths import PACKAGE_DIRECTORY

NUMBERS = count()
SCRIPTS = ROOT / "workflow" / "scripts"


@pytest.fixture
def hash_source(tmp_path):
    """Return a function that keys `main.py` with the given text, beside any other modules."""

    def hash_source(text, **others):
        (directory := tmp_path / str(next(NUMBERS))).mkdir()
        for name, content in {"main": text, **others}.items():
            (directory / f"{name}.py").write_text(content)
        return keys.compute_code_key(directory / "main.py")

    return hash_source


@pytest.fixture
def clear_caches():
    def clear_caches():
        for function in (keys.compute_code_key, keys.summarize_module, keys._hash_data_files):
            function.cache_clear()

    yield clear_caches
    clear_caches()


def plan_keys(directory=ROOT, **experiment):
    config = apply_defaults({"run": ["one"], "experiments": {"one": experiment}})
    [planned] = Plan(config, directory, ROOT / "workflow").requested
    return planned.key, sorted(planned.jobs)


def test_key_ignores_comments_docstrings_and_layout(hash_source):
    plain = "def f(x):\n    return g(x, 1)\n"
    commented = '"""A."""\n\ndef f(x):  # b\n  """C."""\n\n  return g(x,\n    1)\n'
    assert hash_source(plain) == hash_source(commented)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("raise InputError('a')", "raise InputError('b')"),
        ("x = '# a'", "x = '# b'"),
        ("f'{g(1)}'", "f'{g(2)}'"),
        ("if x:\n    a()\nb()\n", "if x:\n    a()\n    b()\n"),
    ],
)
def test_key_covers_all_other_code(hash_source, before, after):
    assert hash_source(before) != hash_source(after)


@pytest.mark.parametrize(
    "line", ["from .other import X", "from . import other", "def f():\n    from .other import X"]
)
def test_key_follows_relative_imports(hash_source, line):
    assert hash_source(line, other="X = 1") != hash_source(line, other="X = 2")


def test_key_covers_the_versions_of_imported_libraries(hash_source, monkeypatch):
    before = hash_source("import scipy.linalg"), hash_source("import numpy")
    read_version = keys.read_version
    monkeypatch.setattr(keys, "read_version", lambda n: "0" if n == "scipy" else read_version(n))
    assert hash_source("import scipy.linalg") != before[0]
    assert hash_source("import numpy") == before[1]


@pytest.mark.parametrize("pattern", ["data/readers/exports.toml", "data/genes/*.gz"])
def test_ingest_key_covers_data_files(monkeypatch, clear_caches, pattern):
    changed, compute_sha256 = next(PACKAGE_DIRECTORY.glob(pattern)), keys.compute_sha256
    before = keys.compute_code_key(SCRIPTS / "ingest.py")
    monkeypatch.setattr(keys, "compute_sha256", lambda p: "" if p == changed else compute_sha256(p))
    clear_caches()
    assert keys.compute_code_key(SCRIPTS / "ingest.py") != before


@pytest.mark.slow
def test_keys_cover_every_module_that_an_analysis_loads(tmp_path):
    """Whether it is imported or found through the registry."""
    code = """
import json, sys, numpy as np, hdlss
X, y = np.random.default_rng(0).normal(size=(24, 50)), np.arange(24) % 2
result = hdlss.analyze(X, y, batches=np.arange(24) // 8, repeats=1, permutations=19)
result.save("out")
files = [module.__file__ for name, module in sys.modules.items() if name.startswith("hdlss.")]
print(json.dumps([files, [[p.method, p.steps] for p in result.state.pipelines]]))
"""
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
    files, pipelines = json.loads(output)
    roots = [*SCRIPTS.glob("*.py"), *registry.list_modules("analysis.stages").values()]
    for method, steps in pipelines:
        roots += [registry.list_modules("methods")[method]]
        roots += [registry.list_modules("steps")[name] for name, _ in steps]
    loaded = {path for path in map(Path, files) if path.name != "__init__.py"}
    unkeyed = loaded - keys.find_dependencies(*roots, PACKAGE_DIRECTORY / "procedure.py")
    assert not unkeyed


def test_key_ignores_the_order_of_config_keys():
    def plan_in_order(step):
        options = dict([("kernel", "rbf"), ("q", 2)][::step])
        methods = dict([("dwd", {"options": options}), ("svm", {})][::step])
        draw = dict([("samples", 40), ("genes", 9)][::step])
        return plan_keys(data="srbct", draw=draw, methods=methods)

    assert plan_in_order(1) == plan_in_order(-1)


def test_key_covers_the_content_of_a_gene_list(tmp_path):
    data = write_analysis_files(tmp_path)
    (tmp_path / "genes.txt").write_text("gene_1\ngene_2")
    before = plan_keys(tmp_path, data=data, genes="genes.txt")
    (tmp_path / "genes.txt").write_text("gene_1\ngene_3")
    assert plan_keys(tmp_path, data=data, genes="genes.txt") != before


def test_demo_key_covers_the_shipped_data(monkeypatch, tmp_path):
    before = plan_keys(demo="margin_tree")
    (tmp_path / "data.csv").write_text("1")
    monkeypatch.setitem(SHIPPED_DATASETS, "srbct", tmp_path)
    assert plan_keys(demo="margin_tree") != before


@pytest.mark.parametrize(
    "source",
    [
        "GRID = (4, 2)",
        "GRID: tuple[int, ...] = (4, 2)",
        "GRID = tuple(2**k for k in (2, 1))",
        "GRID = (4,)\nGRID += (2,)",
    ],
)
def test_read_constant_evaluates_any_form_of_grid(add_member, source):
    name = add_member("methods", f"grid{next(NUMBERS)}", source)
    assert registry.read_constant("methods", name, "GRID") == (4, 2)
    assert registry.read_constant("methods", name, "PARAMETER") is None


def test_study_experiment_key_covers_neither_solvers_nor_the_report():
    names = *DATA_SCRIPTS["study"], *SCORING_SCRIPTS
    modules = keys.find_dependencies(*(SCRIPTS / f"{name}.py" for name in names))
    assert PACKAGE_DIRECTORY / "solvers" / "newton.py" not in modules
    assert not any(module.is_relative_to(PACKAGE_DIRECTORY / "report") for module in modules)
