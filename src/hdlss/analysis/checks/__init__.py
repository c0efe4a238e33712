"""Diagnostics of a finished analysis, a module each.

A module defines ``check(state)``, which yields `Remark`s. It runs on every analysis, unless its
constant ``TASKS`` names only other tasks. Checks do not affect what is fitted, so changing one
reruns only the report.
"""

from hdlss.analysis.state import AnalysisState
from hdlss.remarks import Remark
from hdlss.utils import registry


def run_checks(state: AnalysisState) -> list[Remark]:
    """Run every check that applies to the task of `state`."""
    task = state.cohort.task.name
    names = registry.list_modules("analysis.checks")
    modules = (registry.load_module("analysis.checks", name) for name in names)
    applicable = (module for module in modules if task in getattr(module, "TASKS", [task]))
    return [remark for module in applicable for remark in module.check(state)]
