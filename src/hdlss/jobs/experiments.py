"""An experiment of the plan, and its division into scoring jobs."""

from dataclasses import dataclass, replace
from typing import Any

from hdlss.analysis.options import Options
from hdlss.config.schema import Config
from hdlss.jobs.datasets import PlannedDataset
from hdlss.jobs.keys import compute_key, compute_pipeline_key, compute_steps_key
from hdlss.validation.pipeline import PipelineSpec, Steps


@dataclass(frozen=True)
class PlannedExperiment:
    name: str
    config: Config
    options: Options
    pipelines: list[PipelineSpec]  # each with its whole grid
    jobs: dict[tuple[str, str], PipelineSpec]  # by the wildcards `method` and `job` of `evaluate`
    dataset: PlannedDataset | None
    has_sibling_labels: bool = False
    assay: str | None = None  # its name, if the experiment is one of several assays
    key: str = ""
    fallback: PlannedExperiment | None = None  # runs instead if the download fails

    @property
    def keyed_name(self) -> str:
        return f"{self.name}-{self.key}"

    @property
    def protocol(self) -> str:
        """Which scripts select the samples and assign the folds."""
        return "analysis" if self.config["analysis"] else "study"

    @property
    def jobs_key(self) -> str:
        return compute_key(list(self.jobs))

    @property
    def steps_by_key(self) -> dict[str, Steps]:
        """Each distinct list of steps, which has a `prepare` job."""
        return {compute_steps_key(pipeline.steps): pipeline.steps for pipeline in self.pipelines}

    @property
    def data_options(self) -> Config:
        """The options that the rules before scoring may depend on."""
        return self.options.select_for_stage("make_folds")

    @property
    def label_selection(self) -> list[Any] | None:
        """For one of several labels, the arguments of `select_label`."""
        if not self.has_sibling_labels:
            return None
        source = self.config["data"]
        return [source["label"], self.config.get("classes"), source.get("group", "")]

    def select_settings(self, keys: list[str]) -> Config:
        """Return the seed, the name and these `keys` of the config."""
        settings = {"seed": self.options.seed, "experiment": self.name}
        return settings | {key: self.config[key] for key in keys}


def divide_into_jobs(
    pipelines: list[PipelineSpec], config: Config
) -> dict[tuple[str, str], PipelineSpec]:
    """Return what each `evaluate` job fits: a whole grid, or one of its values."""
    if config["jobs"] == "per-parameter":
        pipelines = [replace(each, grid=[value]) for each in pipelines for value in each.grid]
    return {
        (each.name, f"{_describe_grid(each.grid)}-{compute_pipeline_key(each)}"): each
        for each in pipelines
    }


def _describe_grid(grid: list[Any]) -> str:
    if len(grid) > 1:
        return "grid"
    return "default" if grid[0] is None else f"{grid[0]:g}"
