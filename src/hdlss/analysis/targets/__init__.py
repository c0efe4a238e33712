"""The target as the statistical tests see it, with a module for each task."""

from hdlss.analysis.targets.contract import Target
from hdlss.utils.arrays import Ints
from hdlss.utils.registry import load_module
from hdlss.validation.dataset import AnalysisDataset


def build_target(dataset: AnalysisDataset, rows: Ints | slice = slice(None)) -> Target:
    """Wrap the target of the `rows` of `dataset` in the `Target` class of its task."""
    return load_module("analysis.targets", dataset.task.name).TARGET(dataset.task, dataset.y[rows])
