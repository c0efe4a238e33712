"""The parts of an analysis that depend on the task: a module per task, named after it.

A module defines:

``check_options(dataset, options)``
    Raises an InputError if the options do not suit the data.
``finalize(state)``
    The state with a complete model, once the covariates have been added.
``describe_samples(state)``, ``describe_repeat(state, rows)`` and ``describe_genes(state)``
    The task's own columns of the tables of predictions and genes.
``build_tables(state)``
    Any further tables, by name.
"""

from types import ModuleType

from hdlss.tasks.contract import Task
from hdlss.utils import registry


def load_task_module(task: Task) -> ModuleType:
    """Import the module of this package that belongs to `task`."""
    return registry.load_module("analysis.tasks", task.name)
