"""Technical artefacts must neither produce a signal nor mask one."""

from dataclasses import replace

import numpy as np
import pytest
from analysis_support import build_test_dataset, build_test_plan
from scipy.stats import binom

from hdlss.analysis.confounding.evidence import assess_confounding
from hdlss.analysis.options import Options
from hdlss.storage.archive import decode_object, encode_object

GENES = 600
Y = np.repeat([0, 1], 20)
SECOND = Y[:, None] == 1


def compute_evidence(values, y=Y, seed=0, sheet=None, **roles):
    dataset = build_test_dataset(values.astype(float), y, **roles)
    cells = {name: list(map(str, column)) for name, column in (sheet or {}).items()}
    dataset = replace(dataset, sheet=cells)
    return assess_confounding(
        dataset, build_test_plan(dataset), Options(seed=seed, permutations=99)
    )


def simulate_logs(rng, effect=0.0, y=Y):
    """Simulate log abundances. The first 25 genes are `effect` higher in the second class."""
    noise = rng.normal(size=(len(y), GENES)) * rng.uniform(0.2, 0.8, GENES)
    return rng.normal(6, 2.5, GENES) + noise + effect * np.outer(y == 1, np.arange(GENES) < 25)


def sample_shallow_counts(rng, x):
    return rng.poisson(2**x / np.where(SECOND, 40, 8))


def convert_to_tpm(rng, x):
    rates = sample_shallow_counts(rng, x) / rng.lognormal(0, 0.7, GENES)
    return rates / rates.sum(axis=1, keepdims=True) * 1e6


def convert_to_log_cpm(rng, x):
    """Compute limma's log counts per million, of sparse counts."""
    counts = sample_shallow_counts(
        rng, x - 6 * (np.arange(GENES) >= GENES / 2) + rng.normal(0, 0.3, (len(x), 1))
    )
    return np.log2((counts + 0.5) / (counts.sum(axis=1, keepdims=True) + 1) * 1e6)


def convert_to_z_scores(rng, x):
    logs = np.log2(1 + convert_to_tpm(rng, x))
    return (logs - logs.mean(axis=0)) / logs.std(axis=0).clip(1e-9)


ARTEFACTS = {
    "depth": sample_shallow_counts,
    "depth of estimated counts": lambda rng, x: (
        sample_shallow_counts(rng, x) * rng.uniform(0.95, 1, x.shape)
    ),
    "depth behind TPM": convert_to_tpm,
    "depth behind log TPM": lambda rng, x: np.log2(1 + convert_to_tpm(rng, x)),
    "depth behind a prior count": convert_to_log_cpm,
    "depth behind z-scores": convert_to_z_scores,
    "brightness": lambda rng, x: 2**x * np.where(SECOND, 3, 1),
    "offset of logs": lambda rng, x: x + SECOND,
    "contrast": lambda rng, x: x * np.where(SECOND, 1.2, 1),
    "background": lambda rng, x: 2**x + 30 * SECOND,
    "noise": lambda rng, x: x + SECOND * rng.normal(size=x.shape),
    "random gaps": lambda rng, x: np.where(SECOND & (rng.random(x.shape) < 0.2), np.nan, x),
    "detection limit": lambda rng, x: np.where(x < np.where(SECOND, 4, 2), np.nan, x),
    "detection limit as zeros": lambda rng, x: np.where(x < np.where(SECOND, 4, 2), 0, 2**x),
}


def count_claims(artefact, effect, runs):
    rngs = (np.random.default_rng(seed) for seed in range(runs))
    evidence = (
        compute_evidence(ARTEFACTS[artefact](r, simulate_logs(r, effect)), seed=i)
        for i, r in enumerate(rngs)
    )
    return sum(item.signal and not item.confounders for item in evidence)


@pytest.mark.parametrize("artefact", ARTEFACTS)
def test_artefact_neither_creates_nor_masks_signal(artefact):
    assert count_claims(artefact, 0, runs=4) <= 1
    assert count_claims(artefact, 1.5, runs=2) == 2


@pytest.mark.slow
@pytest.mark.parametrize("artefact", ARTEFACTS)
def test_false_positive_rate_under_artefact(artefact):
    assert count_claims(artefact, 0, runs=40) <= binom.ppf(0.995, 40, 0.05)


def test_confounding_artefact_survives_serialization():
    rng = np.random.default_rng(0)
    evidence = decode_object(
        *encode_object(compute_evidence(ARTEFACTS["depth behind TPM"](rng, simulate_logs(rng))))
    )
    assert "detection" in [item.kind for item in evidence.confounders]
    assert "the share of undetected features" in evidence.conclusion


@pytest.mark.parametrize("rounded", [False, True])
def test_mixed_counts_and_tpm_are_confounded(rounded):
    rng = np.random.default_rng(0)
    counts = rng.poisson(2 ** simulate_logs(rng))
    tpm = counts / rng.lognormal(0, 0.7, GENES)
    tpm *= 1e6 / tpm.sum(axis=1, keepdims=True)
    evidence = compute_evidence(np.where(SECOND, tpm.round() if rounded else tpm, counts))
    assert [item.kind for item in evidence.confounders] == ["processing"]


def test_common_shift_of_five_genes_is_signal():
    counts = np.random.default_rng(0).poisson(np.where(SECOND, 3, 1) * [20, 50, 90, 200, 400])
    evidence = compute_evidence(counts)
    assert evidence.signal
    assert not evidence.differences


def test_sparse_markers_persist_under_depth_difference():
    rng = np.random.default_rng(0)
    means = np.where(SECOND, 0.6, 0.3) * rng.gamma(1, 1, 300) + 8 * SECOND * (np.arange(300) < 10)
    assert compute_evidence(rng.poisson(means)).signal


def get_statuses(evidence):
    return {item.name: item.status for item in evidence.differences if item.kind == "column"}


def test_column_name_distinguishes_study_from_diagnosis():
    values = simulate_logs(np.random.default_rng(0), 1)
    sheet = {"study": Y, "icd": np.where(Y, "C50", "Z00"), "score": Y + np.linspace(0, 0.5, 40)}
    assert get_statuses(compute_evidence(values, sheet=sheet)) == {
        "the column 'study'": "inseparable",
        "the column 'icd'": "redundant",
        "the column 'score'": "redundant",
    }


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize(("effect", "status"), [(0, "explains"), (1.5, "persists")])
def test_column_confounds_unless_signal_persists(numeric, effect, status):
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 30)
    cause = rng.normal(y, 0.5) if numeric else y ^ (np.arange(60) % 6 == 0)
    values = simulate_logs(rng, effect, y) + np.outer(cause, rng.normal(0, 0.4, GENES))
    sheet = {"x": cause, **{f"c{i}": rng.integers(3, size=60) for i in range(10)}}
    evidence = compute_evidence(values, y, sheet=sheet)
    assert get_statuses(evidence) == {"the column 'x'": status}
    assert evidence.signal == bool(effect)


def test_merely_associated_column_is_not_confounder():
    marker = Y ^ (np.arange(40) % 10 == 0)
    evidence = compute_evidence(
        simulate_logs(np.random.default_rng(0), 1), sheet={"marker": marker}
    )
    assert not evidence.confounders
    assert not any(item.warning for item in evidence.differences)


def test_nested_subtypes_give_warning():
    rng, subtype = np.random.default_rng(0), np.arange(40) // 10
    evidence = compute_evidence(
        simulate_logs(rng) + rng.normal(0, 0.5, (4, GENES))[subtype], sheet={"subtype": subtype}
    )
    [warning] = (item for item in evidence.differences if item.warning)
    assert (warning.kind, warning.name) == ("subgroups", "the column 'subtype'")
