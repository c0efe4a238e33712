"""A model's genes as another platform measures them."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from hdlss.adaptation.common_scale import (
    CT_MEDIAN_RANGE,
    compute_log_levels,
    compute_ranks,
    normalize_to_reference,
)
from hdlss.adaptation.profile import Profile
from hdlss.data.scale import detect_scale
from hdlss.errors import InputError
from hdlss.model.adapted_gate import compute_noise_distances, compute_outlier_distances
from hdlss.model.adapters.contract import Adapter, PlatformRule
from hdlss.model.parts import ModelParts, Scorer
from hdlss.steps.contract import Samples, Step, apply_steps
from hdlss.storage.archive import require
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.blocks import compute_column_means, make_strided_slice
from hdlss.utils.registry import load_module
from hdlss.utils.scales import LINEAR_SCALES, SCALES

MIN_SHARED_GENES = 25
MIN_PANEL_SHARE = 0.5
MAX_GATE_GENES = 3_000


@dataclass(frozen=True)
class CommonScale(Step, kind="common_scale"):
    """Ranks among the `shared` genes, or a panel's log2 levels, of the `kept` genes."""

    scale: str
    ranked: bool
    shared: Annotated[Ints, "shared"]  # indices into the model's genes
    reference: Annotated[Ints, "references"]  # likewise
    expected: Annotated[Floats, "references"]
    kept: Annotated[Ints, "kept"]  # indices into `shared`

    def check(self) -> None:
        require(self.scale in SCALES, "the scale is unknown")
        for genes in (self.shared, self.kept):
            require((np.diff(genes, prepend=-1) > 0).all(), "the shared genes are not ascending")
        require(np.isin(self.reference, self.shared).all(), "a reference gene is not shared")

    def apply(self, samples: Samples) -> Samples:
        values = samples.values
        if len(self.shared) < values.shape[1]:
            values = values.take(self.shared, axis=1)
        if self.ranked:
            common = compute_ranks(values, self.scale, self.kept).astype(float)
        else:
            logs = compute_log_levels(values, self.scale)
            reference = self.shared.searchsorted(self.reference)
            common = normalize_to_reference(logs, reference, self.expected)[:, self.kept]
        return replace(samples, values=common, genes=samples.genes[self.shared[self.kept]])


class Platform:
    """The `measured` genes of `model`, on `scale`, with the task's adapter for them.

    A single sample has no cohort that gives the level of a panel's genes. So with
    `is_single_sample`, a panel without reference genes is normalized by all of its genes.
    """

    def __init__(
        self, model: ModelParts, measured: Mask, scale: str, is_single_sample: bool
    ) -> None:
        assert model.profile
        self.model, profile = model, model.profile
        shared = np.flatnonzero(measured[profile.genes])
        module = load_module("model.adapters", model.output.task_name)
        self.adapter: Adapter = module.ADAPTER(model, shared)
        reference = np.flatnonzero(np.isin(shared, profile.reference))
        if is_single_sample and not profile.ranked and not len(reference):
            reference = np.arange(len(shared))
        expected = profile.means[:, shared[reference]].mean(axis=0)
        genes, kept = profile.genes[shared], self.adapter.selected
        self.step = CommonScale(scale, profile.ranked, genes, genes[reference], expected, kept)

    def to_common_scale(self, values: Floats) -> Floats:
        """Convert raw `values` of the model's genes to the selected genes on the common scale."""
        return self.step.apply(self.model.schema.wrap_values(values)).values

    def compute_distances(self, values: Floats, common: Floats, is_cohort: bool) -> Floats:
        """Compute the noise, pattern and outlier distance (columns) of each row of raw `values`.

        `common` is their result of `to_common_scale`, without NaN.
        """
        profile, shared_count = self.adapter.profile, len(self.step.shared)
        columns = np.arange(shared_count)[make_strided_slice(shared_count, MAX_GATE_GENES)]
        step = replace(self.step, kept=columns)
        background = impute_by_column_means(
            step.apply(self.model.schema.wrap_values(values)).values
        )
        training_size = len(self.model.training.fingerprints)
        distances = np.zeros((len(values), 3))
        distances[:, 0] = compute_noise_distances(
            background, profile, columns, training_size, is_cohort
        )
        distances[:, 1] = self.adapter.compute_pattern_distances(common, is_cohort)
        if is_cohort:
            distances[:, 2] = compute_outlier_distances(background, profile, columns)
        return distances

    def compute_scores(self, rule: PlatformRule, common: Floats) -> Floats:
        """Apply `rule` to `common`, a result of `to_common_scale`."""
        samples = Samples(common, np.arange(common.shape[1]))
        return rule.linear.scores(apply_steps(rule.steps, samples).values)

    def build_model(self, rule: PlatformRule, route: str, temperature: float = 1.0) -> ModelParts:
        """Build the model that applies `rule` to this platform. Its gate has no detector yet."""
        model, step = self.model, self.step
        magnitudes, shares = abs(rule.linear.coef).max(axis=0), np.zeros(len(model.genes))
        shares[step.shared[step.kept]] = magnitudes / (magnitudes.sum() or 1)
        offsets = np.zeros(model.output.output_count)
        return replace(
            model,
            schema=replace(model.schema, scale=step.scale, detected=step.scale),
            scorer=Scorer(step, rule.steps, rule.linear, offsets, temperature),
            gate=replace(model.gate, weight_shares=shares, detector=None),
            training=replace(model.training, origin=model.origin | {"adapted": route}),
        )


def describe_gene_shortage(profile: Profile, measured: Mask) -> str:
    """Describe why the `measured` genes are too few for adaptation; "" if they suffice."""
    is_shared = measured[profile.genes]
    if profile.ranked:
        count, min_count = int(is_shared.sum()), MIN_SHARED_GENES
        genes = f"the model's {len(is_shared):,} genes"
    elif len(profile.reference) and not is_shared[profile.reference].any():
        count, min_count, genes = 0, 1, f"the panel's {len(profile.reference)} reference genes"
    else:
        is_shared = np.delete(is_shared, profile.reference)
        count, genes = int(is_shared.sum()), f"the panel's {len(is_shared)} genes"
        min_count = int(np.ceil(MIN_PANEL_SHARE * len(is_shared)))
    return "" if count >= min_count else f"has {count} of {genes}, and adapting needs {min_count}"


def infer_scale(model: ModelParts, values: Floats) -> str:
    """Infer the scale of raw `values`, and raise `InputError` if they may be Ct values.

    Ct values that were taken for logarithms would invert every call.
    """
    assert model.profile
    values = values[make_strided_slice(len(values), 10), model.profile.genes]
    if (detected := detect_scale(values)) in (*LINEAR_SCALES, "ct"):
        return detected
    medians = np.sort(values, axis=0)[(len(values) - 1) // 2]
    measured, training_means = ~np.isnan(medians), model.profile.means.mean(axis=0)
    if not measured.any():
        return detected
    [correlation] = compute_correlations(medians[None, measured], training_means[measured])
    is_in_ct_range = CT_MEDIAN_RANGE[0] < np.median(medians[measured]) < CT_MEDIAN_RANGE[1]
    if is_in_ct_range and model.scale == "ct":
        return "ct"
    # Differences of Ct values show only by a negative correlation with the training levels, which
    # two-colour ratios also have to a small degree. A panel's few genes allow no such tolerance.
    if correlation < (0.5 if is_in_ct_range else -0.4 if model.profile.ranked else 0):
        raise InputError(
            "these may be Ct values or their differences, of which a lower one means more; add "
            "--scale ct if they are, and --scale log if they are not"
        )
    return detected


def impute_by_column_means(values: Floats) -> Floats:
    """Replace each NaN in `values` by the mean of its column."""
    return np.where(np.isnan(values), compute_column_means(values, float), values)


def compute_correlations(rows: Floats, vector: Floats) -> Floats:
    """Compute Pearson's correlation of each of `rows` with `vector`; 0 if either is constant."""
    rows, vector = rows - rows.mean(axis=1, keepdims=True), vector - vector.mean()
    return rows @ vector / (np.linalg.norm(rows, axis=1) * np.linalg.norm(vector) + 1e-12)
