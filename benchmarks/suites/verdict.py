"""The verdict: its findings on data with artefacts, with a signal, and on public cohorts"""

import runpy
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from benchmarks.cohorts import DATA, MISSING_DATA_ROW, read_cohort
from hdlss import analyze
from hdlss.analysis.confounding.evidence import assess_confounding
from hdlss.analysis.options import Options
from hdlss.analysis.setup import build_dataset, build_plan
from hdlss.data.frames import read_frame_dataset

FINDINGS = ["separable", "partly_separable", "differ", "no_evidence", "confounded"]
HEADER = f"| Data | {' | '.join(FINDINGS)} | Most frequent warning |\n|---|{'--:|' * 5}---|"
DESIGNS = DATA.parent / "cases" / "designs.py"
SEEDS, SEEDS_WITH_SIGNAL = 50, 20
WITH_SIGNAL = ["shallow", "shallow_as_tpm", "brighter", "higher_detection_limit"]

Simulator = Callable[[np.random.Generator], tuple[np.ndarray, np.ndarray]]


def iter_rows() -> Iterator[str]:
    if not DESIGNS.exists():
        yield MISSING_DATA_ROW
        return
    designs = runpy.run_path(str(DESIGNS))["DESIGNS"]
    for name, generate in designs.items():
        yield evaluate_design(name, generate, SEEDS)
    for name in WITH_SIGNAL:
        yield evaluate_design(
            f"{name}, with a signal", add_signal(designs[name]), SEEDS_WITH_SIGNAL
        )
    for directory in sorted((DATA / "cohorts" / "single").glob("*/")):
        yield evaluate_cohort(directory.name)


def evaluate_design(name: str, generate: Simulator, seeds: int) -> str:
    return _format_row(
        name,
        [_compute_finding(*generate(np.random.default_rng(seed)), seed) for seed in range(seeds)],
    )


def add_signal(generate: Simulator) -> Simulator:
    """Wrap `generate` so that 30 abundant genes are three times as high in the second class."""

    def simulate(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        X, y = generate(rng)
        X, upper = X.astype(float), np.argsort(np.nan_to_num(X).mean(axis=0))[X.shape[1] // 2 :]
        cells = np.ix_(y == 1, rng.choice(upper, 30, replace=False))
        X[cells] = X[cells] * 3 if np.nanmax(X) > 40 else X[cells] + np.log2(3)
        return X, y

    return simulate


def evaluate_cohort(name: str) -> str:
    cohort = read_cohort("single", name)
    sheet = pd.read_csv(DATA / "cohorts" / "single" / name / "samples.csv", dtype=str)
    verdict = analyze(cohort.X, "label", samples=sheet.set_index("sample"), cores=1).verdict
    return _format_row(name, [(verdict.finding, {warning.kind for warning in verdict.warnings})])


def _compute_finding(X: np.ndarray, y: np.ndarray, seed: int) -> tuple[str, set[str]]:
    """Compute the finding and the kinds of warning. Two findings need no cross-validation."""
    options = Options(seed=seed)
    cohort = build_dataset(read_frame_dataset(X, {"label": y}, None, None)[0], options)
    evidence = assess_confounding(cohort, build_plan(cohort, options), options)
    if evidence.confounders or not evidence.signal:
        kinds = {each.kind for each in evidence.differences if each.warning}
        return "confounded" if evidence.confounders else "no_evidence", kinds
    verdict = analyze(X, y, seed=seed, repeats=1, cores=1).verdict
    return verdict.finding, {warning.kind for warning in verdict.warnings}


def _format_row(name: str, verdicts: list[tuple[str, set[str]]]) -> str:
    findings = Counter(finding for finding, _ in verdicts)
    kinds = Counter(kind for _, own in verdicts for kind in sorted(own)).most_common(1)
    cells = [name, *(str(findings[finding]) for finding in FINDINGS)]
    return f"| {' | '.join(cells)} | {''.join(f'{kind} ({count})' for kind, count in kinds)} |"
