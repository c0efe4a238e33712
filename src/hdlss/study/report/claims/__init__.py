"""The sources' empirical claims (claims.toml), each with a verdict computed from the results."""

import tomllib
from pathlib import Path
from typing import Any

import pandas as pd

from hdlss.study.report.claims import errors, geometry, piling, slides, solvers
from hdlss.study.report.claims.evidence import Evidence, NotRunError
from hdlss.study.report.claims.verdicts import FAILS, NOT_RUN, RANGES, Judgement
from hdlss.study.report.protocols import list_supplied_files
from hdlss.study.report.results import Results

COLUMNS = ["claim", "source", "published", "ours", "verdict", "cause"]
JUDGE_MODULES = {
    module.__name__.rpartition(".")[2]: module
    for module in (errors, geometry, piling, slides, solvers)
}
DESCRIPTIVE_KEYS = {"experiment", "claims", "text", "source", "judge", "published", "cause", "flaw"}

_EXPERIMENTS = tomllib.loads(Path(__file__).with_name("claims.toml").read_text("utf-8"))
CAUSES = _EXPERIMENTS.pop("causes")
CLAIMS = [
    {"experiment": name, "judge": "errors.difference", "cause": "unknown"} | defaults | claim
    for name, defaults in _EXPERIMENTS.items()
    for claim in defaults["claims"]
]


def judge_claims(results: Results) -> pd.DataFrame:
    """Judge every claim: a row with `COLUMNS`, its number and its experiment."""
    rows = []
    for number, claim in enumerate(CLAIMS, 1):
        name = claim["experiment"]
        arguments = {key: value for key, value in claim.items() if key not in DESCRIPTIVE_KEYS}
        if isinstance(arguments.get("allowed"), str):
            arguments["allowed"] = RANGES[arguments["allowed"]]
        verdict, ours = _run_judge(claim["judge"], arguments, results, name)
        published = errors.describe_published(name, claim.get("flaw", ""), **arguments)
        cause = CAUSES[claim["cause"]] if verdict == FAILS else ""
        texts = claim["text"], claim["source"], claim.get("published", published)
        rows.append([*texts, ours, verdict, cause, number, name])
    return pd.DataFrame(rows, columns=[*COLUMNS, "number", "experiment"])


def _run_judge(judge: str, arguments: dict[str, Any], results: Results, name: str) -> Judgement:
    """Apply `judge` to the experiment `name`, and say if its data were not UCI's."""
    module, _, function = judge.partition(".")
    try:
        evidence = Evidence(results, name)
        verdict, ours = getattr(JUDGE_MODULES[module], f"judge_{function}")(evidence, **arguments)
    except NotRunError as reason:
        return NOT_RUN, str(reason)
    if list_supplied_files(evidence.experiment):
        return verdict, f"The files were not UCI’s. {ours}"
    if evidence.experiment.uses_review_subset:
        return verdict, f"The data are the review’s own draw. {ours}"
    return verdict, ours
