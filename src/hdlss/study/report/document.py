"""The study's page."""

import platform
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from hdlss import __version__
from hdlss.config.experiments import KEYS_BY_KIND
from hdlss.data.hashes import compute_sha256
from hdlss.report.page import encode_data_uri, render_template
from hdlss.study.report import published
from hdlss.study.report.advice import build_advice, summarize_real_data
from hdlss.study.report.claims.verdicts import MARGIN, NOT_RUN, VERDICTS
from hdlss.study.report.formatting import get_study_style
from hdlss.study.report.kinds import KINDS
from hdlss.study.report.pipeline_labels import describe_pipeline
from hdlss.study.report.protocols import (
    PROTOCOLS,
    Protocol,
    find_protocol,
    get_figure_name,
    get_title,
    list_supplied_files,
)
from hdlss.study.report.results import ExperimentResult, Results
from hdlss.study.sources import REVIEW_DRAW, get_default_path

ABBREVIATIONS = {
    "mdp": "maximal data piling (MDP)",
    "diagonal_lda": "diagonal linear discriminant analysis (LDA)",
    "rda": "regularised discriminant analysis (RDA)",
}
PACKAGES = ["snakemake", "numpy", "scipy", "pandas", "scikit-learn", "cvxpy", "numba", "seaborn"]


@dataclass(frozen=True)
class Section:
    number: int  # also of its figure and its table
    experiment: ExperimentResult
    title: str
    protocol: Protocol | None
    image: str | None  # None for a demo of which the report knows nothing
    context: dict[str, Any]
    claims: list[dict[Any, Any]]

    @property
    def is_altered(self) -> bool:
        """Whether it has a published experiment's name, but another design."""
        return self.experiment.name in PROTOCOLS and not self.protocol


def render_study_page(results: Results, claims: pd.DataFrame, figures: Path) -> str:
    """Render the page from the table `claims` and the directory `figures`."""
    judged = claims[claims["verdict"] != NOT_RUN]
    experiments = {
        experiment.name: _select_applied_settings(experiment) for experiment in results.finished
    }
    config = {"seed": results.seed, "run": list(experiments), "experiments": experiments}
    methods = {entry["method"] for e in results.finished for entry in e.pipelines.values()}
    return render_template(
        "study/report.html",
        results=results,
        sections=[
            _build_section(number, experiment, judged, figures)
            for number, experiment in enumerate(results.finished, 1)
        ],
        advice=list(build_advice(results)),
        on_real_data=list(summarize_real_data(results)),
        abbreviated=[name for method, name in ABBREVIATIONS.items() if method in methods],
        methods=methods,
        counts={verdict: int((claims["verdict"] == verdict).sum()) for verdict in VERDICTS},
        not_run=claims[claims["verdict"] == NOT_RUN].to_dict("records"),
        skipped=[e for e in results.experiments.values() if e.is_skipped],
        downloaded={e.download["dataset"]: e for e in results.finished if e.download},
        versions=_get_versions(),
        config=yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True),
        review_draw_files={path.name: compute_sha256(path) for path in REVIEW_DRAW.glob("*.csv*")},
        margin=MARGIN,
        published=published,
        year=date.today().year,
        get_title=get_title,
        get_study_style=get_study_style,
        get_default_path=get_default_path,
        list_supplied_files=list_supplied_files,
        describe_pipeline=describe_pipeline,
    )


def _select_applied_settings(experiment: ExperimentResult) -> dict[str, Any]:
    """Select the config keys that apply to this kind of experiment."""
    config = experiment.config
    keys = KEYS_BY_KIND["demo" if "demo" in config else experiment.kind]
    if experiment.kind == "data" and not config["analysis"]:
        keys = ["data", "classes", "draw", "folds", "repeats", "nested", "steps", "methods"]
    return {key: config[key] for key in keys if config.get(key) not in (None, {}, [])}


def _get_versions() -> dict[str, str]:
    versions = {"hdlss": __version__, "Python": platform.python_version()}
    for package in PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions


def _build_section(
    number: int, experiment: ExperimentResult, claims: pd.DataFrame, figures: Path
) -> Section:
    kind = KINDS.get(experiment.kind)
    figure = figures / f"{get_figure_name(experiment)}.png"
    return Section(
        number,
        experiment,
        get_title(experiment),
        find_protocol(experiment),
        image=encode_data_uri(figure.read_bytes()) if kind else None,
        context=kind.build_context(experiment) if kind else {"summary": ""},
        claims=claims[claims["experiment"] == experiment.name].to_dict("records"),
    )
