"""What the review says of DWD's solvers. No verdict rests on a timing, which would vary by run."""

import numpy as np
import pandas as pd

from hdlss.report.style import format_number
from hdlss.study.demos.solvers import TOLERANCES
from hdlss.study.report.claims.evidence import Evidence
from hdlss.study.report.claims.verdicts import UNDECIDED, Judgement, get_exact_verdict
from hdlss.utils.text_format import join_with_and

TOLERANCE = 1e-8
MAX_DIFFERENCE = 1e-3  # of the largest decision value
MAX_ITERATIONS = 50


def _select_runs(evidence: Evidence, solver: str, tolerance: float = TOLERANCE) -> pd.DataFrame:
    runs = evidence.experiment.tables["runs"]
    return runs[(runs["solver"] == solver) & (runs["tolerance"] == tolerance)]


def judge_agreement(evidence: Evidence) -> Judgement:
    socp, mm = (
        _select_runs(evidence, solver, min(TOLERANCES))["decisions"] for solver in ("socp", "mm")
    )
    max_difference = max(
        np.abs(a - b).max() / np.abs(a).max() for a, b in zip(socp, mm, strict=True)
    )
    bound = format_number(10 ** np.ceil(np.log10(max(max_difference, TOLERANCE))))
    ours = f"The samples’ scores differ by at most {bound} times the largest score."
    return (get_exact_verdict(max_difference < MAX_DIFFERENCE), ours)


def judge_iterations(evidence: Evidence) -> Judgement:
    steps = _select_runs(evidence, "socp")["steps"]
    ours = f"DWD’s cone programs take {join_with_and(steps)} iterations."
    return (get_exact_verdict(steps.max() <= MAX_ITERATIONS), ours)


def judge_operation_count(evidence: Evidence) -> Judgement:
    """Count operations as the review does: MM factors once, a cone solver in every step."""
    socp, mm = _select_runs(evidence, "socp"), _select_runs(evidence, "mm")
    n = socp["samples"].to_numpy()
    side = np.minimum(n, socp["dimension"])
    factorisation, mm_step = n * side**2 + side**3 / 3, 4 * n * side + 2 * side**2
    ratios = (factorisation + mm["steps"].to_numpy() * mm_step) / (socp["steps"] * factorisation)
    is_cheaper = ratios < 1
    ours = (
        f"By a count of their steps, it needs less arithmetic on {is_cheaper.sum()} of "
        f"{len(is_cheaper)} problems. It needs {join_with_and(f'{ratio:.2g}' for ratio in ratios)} "
        "times as much as the cone program."
    )
    return (get_exact_verdict(is_cheaper.all()) if is_cheaper.nunique() == 1 else UNDECIDED, ours)
