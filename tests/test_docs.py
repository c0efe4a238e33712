"""The examples in the manual and in public docstrings run as shown, and its links resolve."""

import doctest
import re

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from support import ROOT

import hdlss
from hdlss import methods
from hdlss.methods.contract import Training
from hdlss.model import save_model

PATTERNS = [
    "*.md",
    "docs/*.md",
    "config/*.md",
    "data/*.md",
    "src/**/README.md",
    "tests/**/README.md",
]
MANUAL = [page for pattern in PATTERNS for page in sorted(ROOT.glob(pattern))]
PAGES = [page for page in MANUAL if ">>>" in page.read_text(encoding="utf-8")]


@pytest.fixture(autouse=True)
def change_to_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_doctests(examples):
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    report = []
    for example in examples:
        runner.run(example, out=report.append)
    assert runner.tries, "there is no example"
    assert not runner.failures, "".join(report)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_examples_run(page):
    # A closing fence would be read as the last line of the output.
    text = re.sub(r"^ *```.*$", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE)
    run_doctests([doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)])


@pytest.mark.parametrize("name", hdlss.__all__)
def test_docstring_examples_run(name):
    run_doctests(doctest.DocTestFinder().find(getattr(hdlss, name), name, globs={}))


def read_contributing_example(heading):
    manual = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    return re.search(rf"## {heading}\n.*?```python\n(.*?)```", manual, re.DOTALL)[1]


def test_contributing_examples_register_method_step_and_check(add_member, tmp_path):
    add_member("methods", "ridge_classifier", read_contributing_example("Adding a method"))
    add_member("steps", "clip", read_contributing_example("Adding a step"))
    add_member("analysis.checks", "small_class", read_contributing_example("Adding a check"))
    X, y = np.random.default_rng(0).standard_t(2, size=(20, 50)), np.arange(20) // 12
    X[:, :10] += 4 * y[:, None]

    method, training = methods.load_method("ridge_classifier"), Training.from_arrays(X, y)
    [rule] = method.fit(training, [method.unit(training)])
    reference = RidgeClassifier(alpha=method.unit(training)).fit(X, y)
    np.testing.assert_allclose(rule.coef.ravel(), reference.coef_.ravel())
    np.testing.assert_allclose(rule.intercept, reference.intercept_)

    steps = [{"clip": {"share": 0.2}}]
    result = hdlss.analyze(X, y, methods=["ridge_classifier"], steps=steps, repeats=1)
    assert "small_class" in [warning.kind for warning in result.verdict.warnings]
    save_model(result.model, tmp_path / "model.npz")
    prepared = hdlss.load_model(tmp_path / "model.npz").preprocess(X).values
    assert ((prepared == prepared.max(axis=0)).sum(axis=0) == 4).all()


def read_prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def list_anchors(page):
    """Return the anchors that GitHub derives from the headings of `page`."""
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_and_anchor_resolves(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", read_prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            broken.append(link)
    assert not broken
