"""The jobs of a benchmark: one for each data set and method, and one that compares them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from hdlss.config.experiments import list_roles
from hdlss.config.pipelines import build_analysis_pipelines
from hdlss.errors import ConfigError
from hdlss.jobs.keys import compute_key, compute_pipeline_key, compute_templates_key
from hdlss.tasks import find_task_name
from hdlss.validation.pipeline import BEST, PipelineSpec

if TYPE_CHECKING:
    from hdlss.jobs.plan import Plan


@dataclass(frozen=True)
class PlannedBenchmark:
    task: str
    pipelines: dict[tuple[str, str], list[PipelineSpec]]  # by the wildcards `experiment`, `method`
    results: list[tuple[str, str, str]]  # each job's data set, method and output path
    marker: str


def plan_benchmark(plan: Plan) -> PlannedBenchmark | None:
    """Plan the config's `benchmark`, whose data sets are the experiments in `run`."""
    if not (config := plan.config.get("benchmark")):
        return None
    if not all(experiment.config["analysis"] for experiment in plan.requested):
        raise ConfigError(["benchmark"], "every experiment in `run` must be an analysis")
    tasks = {find_task_name(list_roles(experiment.config)) for experiment in plan.requested}
    if len(tasks) > 1:
        raise ConfigError(["benchmark"], f"`run` mixes {' and '.join(sorted(tasks))}")
    jobs, results, code_key = {}, [], plan.compute_script_key("benchmark_method")
    for experiment in plan.requested:
        for method in (name for name, entry in config["methods"].items() if entry is not False):
            pipelines = experiment.pipelines
            if method != BEST:
                settings = experiment.config | {"methods": {method: config["methods"][method]}}
                roles = list_roles(settings)
                pipelines = build_analysis_pipelines(
                    ["benchmark"], settings, roles, saves_model=False
                )
            key = compute_key(code_key, *map(compute_pipeline_key, pipelines))
            path = f"results/work/{experiment.keyed_name}/benchmark/{method}-{key}.json"
            jobs[experiment.keyed_name, method] = pipelines
            results.append(
                (config.get("names", {}).get(experiment.name, experiment.name), method, path)
            )
    key = compute_key(results, plan.compute_script_key("compare_methods"), compute_templates_key())
    return PlannedBenchmark(tasks.pop(), jobs, results, f"results/work/benchmark.{key}")
