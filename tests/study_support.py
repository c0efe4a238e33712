"""Results of the shipped study with synthetic errors. The demos really run."""

from functools import cache
from importlib import import_module

import numpy as np
import pandas as pd
import yaml
from snakemake.utils import update_config
from support import ROOT

from hdlss.jobs.plan import Plan
from hdlss.study.report.claims import judge_claims
from hdlss.study.report.results import ExperimentResult, Results
from hdlss.study.sources import Download
from hdlss.study.tables import SPLIT_COLUMNS

SHIPPED_CONFIG = yaml.safe_load((ROOT / "config" / "config.yaml").read_bytes())
DEMO_OPTIONS = {"piling": {"replicates": 8}, "geometry": {"replicates": 8}}
SHAPES = {"breast_cancer": (57, 30), "rnaseq": (27, 912), "srbct": (20, 2308)}  # a fold's


@cache
def run_demo(demo):
    return import_module(f"hdlss.study.demos.{demo}").run(
        SHIPPED_CONFIG["seed"], **DEMO_OPTIONS.get(demo, {})
    )


def make_study_results(run, errors=None, experiments=None, missing=(), hashes=None):
    """Make results in which `errors` maps a method to its true error, by default 20%.

    An error may be a function of the dimension.
    """
    config = yaml.safe_load(yaml.safe_dump(SHIPPED_CONFIG, sort_keys=False)) | {"run": list(run)}
    update_config(config, {"experiments": experiments or {}})
    results = {}
    for planned in Plan(config, ROOT, ROOT / "workflow").requested:
        name, settings, data = planned.name, planned.config, planned.config.get("data")
        pipelines = {r.name: vars(r) | {"standardize": r.standardize} for r in planned.pipelines}
        download = None
        if data in SHIPPED_CONFIG["downloads"]:
            sha256 = hashes or SHIPPED_CONFIG["downloads"][data]["sha256"]
            download = Download(dataset=data, origin="UCI", sha256=sha256, cause="", address="UCI")
        if data in missing:
            download |= {"origin": None, "sha256": {}, "cause": "no route"}
        is_skipped = data in missing and name != "rnaseq"  # for which the review's draw stands in
        splits = _make_splits(name, settings, {} if is_skipped else pipelines, errors or {})
        tables = dict(run_demo(settings["demo"])) if "demo" in settings else {}
        results[name] = ExperimentResult(name, settings, pipelines, splits, tables, download)
    return Results(config["seed"], results, {})


def _make_splits(name, settings, pipelines, errors):
    rng = np.random.default_rng(0)
    if data := settings.get("data"):
        size, *dimensions = SHAPES[data]
        repeats, folds = settings["repeats"], 1 if data == "srbct" else settings["folds"]
    else:
        size, dimensions, repeats, folds = 200, settings["dimensions"], settings["replicates"], 1
    rows = []
    for method, pipeline in pipelines.items():
        error = errors.get(method, 0.2)
        for d in dimensions:
            for index, value in enumerate(pipeline["grid"]):
                chosen = bool(data) and settings["nested"] and index == 0
                wrong = rng.binomial(size, error(d) if callable(error) else error, (repeats, folds))
                rows += [
                    (name, d, method, value, *split, size, count, d, chosen)
                    for split, count in np.ndenumerate(wrong)
                ]
    return pd.DataFrame(rows, columns=SPLIT_COLUMNS).astype({"parameter": float})


def find_claim(results, text):
    """Find the row of the one claim that contains `text`."""
    claims = judge_claims(results)
    (row,) = claims[claims["claim"].str.contains(text, regex=False)].itertuples()
    return row
