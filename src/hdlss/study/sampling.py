"""The samples, genes and folds of an experiment on real data, which draws anew for each repeat."""

from hdlss.analysis.options import Options
from hdlss.utils.seeds import derive_rng
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.folds import build_repeat, draw_subset, find_independent_units
from hdlss.validation.plan import CrossValidationPlan, Subset


def draw_subsets(dataset: AnalysisDataset, options: Options) -> list[Subset]:
    """Draw the samples and genes of each repeat, in the sizes of `options.draw`."""
    rng, sizes = derive_rng(options.seed, options.experiment, "draws"), options.draw or {}
    return [draw_subset(dataset.values.shape, rng, **sizes) for _ in range(options.repeats or 1)]


def build_subset_plan(
    dataset: AnalysisDataset, subsets: list[Subset], options: Options, nested: bool
) -> CrossValidationPlan:
    """Assign the samples of each of `subsets` to folds."""
    units = find_independent_units(dataset.values, dataset.columns.get("group"))
    rng = derive_rng(options.seed, options.experiment, "folds")
    repeats = [
        build_repeat(dataset, units, subset, options.folds, nested, rng) for subset in subsets
    ]
    return CrossValidationPlan(repeats, units)
