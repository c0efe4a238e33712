"""The jobs that an analysis adds to an experiment: its stages, and the writing of its results."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hdlss.analysis import stages
from hdlss.analysis.files import list_result_files
from hdlss.analysis.options import PUBLISH_STAGE
from hdlss.config.experiments import list_roles
from hdlss.config.schema import Config
from hdlss.data.sources import derive_cohort_names
from hdlss.errors import ConfigError
from hdlss.jobs.experiments import PlannedExperiment
from hdlss.jobs.keys import compute_code_key, compute_key, compute_templates_key
from hdlss.utils import registry

if TYPE_CHECKING:
    from hdlss.jobs.plan import Plan


@dataclass(frozen=True)
class PlannedAnalysis:
    experiment: PlannedExperiment
    stage_keys: dict[str, str]
    source: Config  # the files and columns, as the report names them
    directory: Path
    marker: str  # the file whose name says which settings the results in `directory` belong to

    @property
    def result_files(self) -> dict[str, str]:
        files = list_result_files(self.experiment.options, list_roles(self.experiment.config))
        return {name: str(self.directory / path) for name, path in files.items()}


def plan_analyses(plan: Plan) -> dict[str, PlannedAnalysis]:
    """Return the plan's analyses, by the keyed name of their experiment."""
    analyses = {}
    taken = {(plan.directory / "results").resolve()} if plan.config["study_report"] else set()
    for experiment in (each for each in plan.requested if each.config["analysis"]):
        config_path = ["experiments", experiment.name, "folder"]
        directory = Path(experiment.config.get("folder", f"results/{experiment.name}"))
        if (resolved := (plan.directory / directory).resolve()) in taken:
            raise ConfigError(config_path, f"another report goes to {str(directory)!r}")
        if set("{}") & set(str(directory)):
            raise ConfigError(config_path, "Snakemake would take its braces for a wildcard")
        taken.add(resolved)
        analyses[experiment.keyed_name] = _plan_analysis(plan, experiment, directory)
    return analyses


def _plan_analysis(plan: Plan, experiment: PlannedExperiment, directory: Path) -> PlannedAnalysis:
    data = experiment.config["data"]
    source = data if isinstance(data, dict) else {"matrix": data}
    if isinstance(source["matrix"], list):
        names = derive_cohort_names([plan.directory / path for path in source["matrix"]])
        source = source | {"matrix": ", ".join(names)}
    stage_keys = {
        stage: _compute_stage_key(plan, experiment, stage)
        for stage in stages.select_stages(experiment.options, list_roles(experiment.config))
    }
    key = compute_key(
        [experiment.key, experiment.jobs_key, stage_keys, source],
        plan.compute_options_key(vars(experiment.options)),
        plan.compute_script_key(PUBLISH_STAGE),
        compute_templates_key(),
    )
    marker = get_marker_path(directory, key)
    return PlannedAnalysis(experiment, stage_keys, source, directory, marker)


def get_marker_path(directory: Path, key: str) -> str:
    """Name a marker after `directory`, so that another analysis that writes there replaces it."""
    return f"results/work/analysis-{compute_key(str(directory))}.{key}"


def _compute_stage_key(plan: Plan, experiment: PlannedExperiment, stage: str) -> str:
    uses_methods = {"pipelines", "scores"}.intersection(stages.list_stage_parameters(stage))
    return compute_key(
        plan.compute_options_key(experiment.options.select_for_stage(stage)),
        experiment.jobs_key if uses_methods else None,
        plan.compute_script_key("run_stage"),
        compute_code_key(registry.list_modules(stages.PACKAGE)[stage]),
    )
