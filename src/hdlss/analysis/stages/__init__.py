"""The stages between cross-validation and finalization. In the workflow, each one is a job.

A stage is a module with a function `run`, whose keyword-only parameters name what it needs of
`dataset`, `plan`, `options`, `pipelines`, `scores` and `map_function`. It returns fields of
`AnalysisState` by name, as values that `storage.archive` can save. With a constant `REQUIRES`, it
runs only if one of those options or sheet roles is given.
"""

from collections.abc import Collection
from typing import Any

from hdlss.analysis.options import Options
from hdlss.utils import registry

PACKAGE = "analysis.stages"


def select_stages(options: Options, roles: Collection[str]) -> list[str]:
    """Return the names of the stages that `options` and the sheet's `roles` ask for."""
    return [
        stage
        for stage in registry.list_modules(PACKAGE)
        if options.is_enabled(registry.read_constant(PACKAGE, stage, "REQUIRES") or (), roles)
    ]


def list_stage_parameters(stage: str) -> list[str]:
    """Return the parameters of a stage's `run`, without importing it."""
    return registry.read_keyword_parameters(PACKAGE, stage, "run")


def run_stage(stage: str, options: Options, **inputs: Any) -> dict[str, Any]:
    """Call a stage with the `options` that it may see and the `inputs` that it names."""
    inputs["options"] = Options(**options.select_for_stage(stage))
    arguments = {name: inputs[name] for name in list_stage_parameters(stage)}
    return registry.load_module(PACKAGE, stage).run(**arguments)
