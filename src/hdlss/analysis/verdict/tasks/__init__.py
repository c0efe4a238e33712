"""The parts of the verdict that depend on the task, with a module for each."""

from hdlss.analysis.state import AnalysisState
from hdlss.analysis.verdict.tasks.contract import Assessment
from hdlss.utils.registry import load_module


def build_assessment(state: AnalysisState) -> Assessment:
    """Wrap `state` in the `Assessment` class of its task."""
    return load_module("analysis.verdict.tasks", state.cohort.task.name).ASSESSMENT(state)
