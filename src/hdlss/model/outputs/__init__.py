"""The task-specific part of a model: one module per task, each with a subclass of `Output`."""

from hdlss.model.outputs.contract import Output
from hdlss.tasks.contract import Task
from hdlss.utils.registry import load_module


def build_output(task: Task) -> Output:
    """Build the output for `task`. `Output.calibrate` and `Output.add_held_out` complete it."""
    return load_module("model.outputs", task.name).build_output(task)
