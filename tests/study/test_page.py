"""The study's page, for any selection of experiments and methods."""

import html
import re
from dataclasses import replace

import pytest
import yaml
from study_support import SHIPPED_CONFIG, find_claim, make_study_results

from hdlss.study.report import document
from hdlss.study.report.claims import CLAIMS, judge_claims
from hdlss.study.report.figures import save_figures

FOREST = {"classifier": "sklearn.ensemble.RandomForestClassifier", "options": {"x": "<b>&"}}


def render_checked_page(results, figures):
    if not figures.exists():
        save_figures(results, figures)
    page = document.render_study_page(results, judge_claims(results), figures)
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(ids)
    assert page.count("<img ") == len(results.finished)
    assert len(re.findall(r'<td><span class="verdict', page)) == len(CLAIMS)
    assert not re.search(r"\b(nan|None|inf|Undefined)\b", extract_text(page))
    return page


def extract_text(page, section=None):
    if section:
        (page,) = re.findall(rf'<section[^>]* id="{section}">(.*?)</section>', page, re.DOTALL)
    page = re.sub(r"<(script|style|pre)\b.*?</\1>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def test_figure_names_keep_review_numbers(figures):
    names = ["1-2_piling", "3_gaussian", "4_outliers", "5_spheres", "6_breast_cancer", "7_rnaseq"]
    for name in names:
        assert (figures / f"figure{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (figures / f"figure{name}.pdf").read_bytes().startswith(b"%PDF")
        assert "</text>" in (figures / f"figure{name}.svg").read_text("utf-8")


@pytest.mark.parametrize("name", SHIPPED_CONFIG["run"])
def test_page_with_single_experiment(name, figures):
    page = render_checked_page(make_study_results([name]), figures)
    assert set(re.findall(r'"#?experiment-(\w+)"', page)) == {name}
    assert f'href="#experiment-{name}"' in page
    claim_count = sum(entry["experiment"] == name for entry in CLAIMS)
    assert f"tests {claim_count or 'none'} of the {len(CLAIMS)} claims" in extract_text(
        page, "claims"
    )
    assert f"{len(CLAIMS) - claim_count} claims" in extract_text(page, "not-run")


def test_failed_claim_links_to_figure_and_cause(figures):
    results = make_study_results(["gaussian", "breast_cancer"], {"mdp": 0.04})
    claims = judge_claims(results)
    failed, page = (
        claims[claims["verdict"] == "does not hold"],
        render_checked_page(results, figures),
    )
    (listed,) = re.findall(r'<ul id="failed">(.*?)</ul>', page, re.DOTALL)
    links = re.findall(r'href="#figure-(\d)".*?href="#claim-(\d+)"', listed)
    figure = {"gaussian": "1", "breast_cancer": "2"}
    assert links == [(figure[row.experiment], str(row.number)) for row in failed.itertuples()]
    number = find_claim(results, "MDP errs on most").number
    (row,) = re.findall(rf'<tbody id="claim-{number}">(.*?)</tbody>', page, re.DOTALL)
    assert "has no intercept" in row


def test_page_reports_fallback_data_and_skipped_experiments(figures):
    page = render_checked_page(
        make_study_results(SHIPPED_CONFIG["run"], missing=["rnaseq"]), figures
    )
    top = extract_text(page, "overview")
    assert top.index("learns to tell") < top.index("Not on this page: “RNA-Seq over many draws")
    assert "rnaseq_draws" not in extract_text(page)
    assert "data/gene+expression+cancer+rna+seq.zip" in top
    assert "very samples and genes that the review analysed" in top
    assert "that the review analysed" in extract_text(page, "experiment-rnaseq")
    assert "review’s own draw" in extract_text(page, "provenance")
    assert "review’s own draw" not in extract_text(
        render_checked_page(make_study_results(["rnaseq"]), figures)
    )


def test_page_without_results(figures):
    page = render_checked_page(make_study_results(["rnaseq_draws"], missing=["rnaseq"]), figures)
    assert "tests none" in extract_text(page, "claims")


@pytest.mark.parametrize("name", ["gaussian", "breast_cancer"])
def test_page_with_changed_methods(name, tmp_path):
    methods = {"svm": False, "svm_unscaled": False, "forest": FOREST}
    results = make_study_results([name], {"forest": 0}, {name: {"methods": methods}})
    page = render_checked_page(results, tmp_path / "figures")
    assert re.search(r"0\.0%(, by forest| \(forest\))", extract_text(page, f"experiment-{name}"))
    assert "SVM" not in extract_text(page, f"experiment-{name}")
    assert "RandomForestClassifier, x = &lt;b&gt;&amp;" in page


@pytest.mark.parametrize(
    ("name", "change", "text"),
    [
        ("gaussian", {"replicates": 1, "dimensions": [7]}, "one replicate draws"),
        ("gaussian", {"train_per_class": 5}, "design is not the published one"),
        ("breast_cancer", {"nested": False}, "Error at the best setting"),
    ],
)
def test_page_with_changed_design(name, change, text, tmp_path):
    page = render_checked_page(
        make_study_results([name], experiments={name: change}), tmp_path / "figures"
    )
    assert text in extract_text(page, f"experiment-{name}")
    assert "in brackets" not in page


def test_cause_appears_only_for_failed_claim(figures):
    results = make_study_results(["geometry"])
    assert "spread that the outliers give" in render_checked_page(results, figures)
    tables = results.experiments["geometry"].tables
    tables["replicates"] = tables["replicates"].assign(outliers_supporting=0.0)
    assert "spread that the outliers give" not in render_checked_page(results, figures)


def test_provenance_lists_seed_versions_and_hashes(figures, monkeypatch):
    monkeypatch.setattr(document, "PACKAGES", ["numpy", "not-installed"])
    results = replace(make_study_results(["rnaseq"]), seed=31)
    provenance = extract_text(render_checked_page(results, figures), "provenance")
    assert "seed 31" in provenance
    assert re.search(r"hdlss \d\S+ Python 3\S+ numpy \d", provenance)
    assert SHIPPED_CONFIG["downloads"]["rnaseq"]["sha256"]["data.csv"] in provenance


def test_provenance_omits_unused_settings(figures):
    page = render_checked_page(make_study_results(["piling", "gaussian", "breast_cancer"]), figures)
    shown = yaml.safe_load(html.unescape(re.search("<pre>(.*?)</pre>", page, re.DOTALL)[1]))
    piling, gaussian, breast_cancer = shown["experiments"].values()
    assert piling == SHIPPED_CONFIG["experiments"]["piling"]
    assert gaussian["train_per_class"] == 25
    assert not {"folds", "permutations"} & set(gaussian)
    assert set(breast_cancer) == {"data", "folds", "repeats", "nested", "methods"}


def test_dois_are_links(figures):
    page = render_checked_page(make_study_results(["ridge"]), figures)
    linked = re.findall(r'<a href="https://doi.org/([^"]+)">doi:\1</a>', page)
    assert len(linked) == page.count("doi:") > 0


def test_table_states_best_setting_and_its_error(figures):
    results = make_study_results(["breast_cancer"])
    splits = results.experiments["breast_cancer"].splits
    splits.loc[(splits["method"] == "dwd") & (splits["parameter"] == 245.18), "wrong"] = 3
    splits.loc[splits["method"] == "svm", "wrong"] = 0
    text = extract_text(render_checked_page(results, figures), "experiment-breast_cancer")
    assert "DWD λ = 245.18 5.3 " in text
    assert "Standardised SVM cost = 0.1 to 961 (5 values tie) 0.0 0.0 (0.0 to 0.7)" in text


def test_abbreviations_are_expanded_at_first_use(figures):
    text = extract_text(
        render_checked_page(make_study_results(SHIPPED_CONFIG["run"]), figures), "overview"
    )
    for abbreviation in ("DWD", "SVM", "MDP", "RDA"):
        assert text.index(abbreviation) == text.index(f"({abbreviation})") + 1
