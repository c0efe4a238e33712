"""The plan: every data set, experiment and job that a config asks for, with their keys.

A keyed name, such as rnaseq-1a2b3c4d5e, is the value of the wildcard `dataset` or `experiment`.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from hdlss.analysis.options import OPTION_SPECS, Options, is_file_path
from hdlss.config.assays import expand_assays
from hdlss.config.experiments import (
    KEYS_BY_KIND,
    SHIPPED_DATASETS,
    SIMULATION_KEYS,
    complete_experiment,
    expand_labels,
)
from hdlss.config.schema import Config, check_name, load_config_schema, validate_config
from hdlss.data.sources import get_input_files
from hdlss.jobs.analyses import PlannedAnalysis, plan_analyses
from hdlss.jobs.assays import PlannedBlend, plan_blends
from hdlss.jobs.benchmarks import plan_benchmark
from hdlss.jobs.datasets import (
    InputFiles,
    PlannedDataset,
    hash_shipped_files,
    plan_public_dataset,
    plan_user_dataset,
)
from hdlss.jobs.experiments import PlannedExperiment, divide_into_jobs
from hdlss.jobs.keys import compute_code_key, compute_key
from hdlss.utils import registry
from hdlss.validation.pipeline import PipelineSpec

# The code of these scripts is part of the key of an experiment on real data.
SCORING_SCRIPTS = ["prepare", "evaluate", "evaluate_together"]
DATA_SCRIPTS = {
    "study": ["filter_classes_study", "draw_sample", "make_folds_study"],
    "analysis": ["filter_classes_analysis", "make_folds_analysis"],
}
# The subset of the RNA-Seq set that the package ships, as an experiment asks for it.
SHIPPED_SUBSET = {
    "data": "rnaseq",
    "classes": ["COAD", "LUAD"],
    "draw": {"samples": 136, "genes": 912},
    "repeats": 1,
    "analysis": False,
}


class Plan:
    """`experiments`, `datasets` and `analyses` are by keyed name, and include the fallbacks."""

    def __init__(
        self, config: Config, directory: Path, workflow_directory: Path, hashes_inputs: bool = True
    ) -> None:
        """The paths in `config` are relative to `directory`, the working directory of the run."""
        self.directory, self.workflow_directory = directory, workflow_directory
        self.input_files = InputFiles(directory, hashes_inputs)
        self.config = validate_config(config, load_config_schema(workflow_directory))
        given = zip(self.config["experiments"], config["experiments"].values(), strict=True)
        pipelines = {name: complete_experiment(self.config, name, keys) for name, keys in given}
        for name in self.config["run"]:
            check_name(["run"], "experiment", name, self.config["experiments"])
        self.requested = [
            experiment
            for name in self.config["run"]
            for experiment in self._plan_experiments(name, pipelines[name])
        ]
        experiments = [*self.requested, *(each.fallback for each in self.requested)]
        self.experiments = {each.keyed_name: each for each in experiments if each}
        datasets = (experiment.dataset for experiment in self.experiments.values())
        self.datasets = {dataset.keyed_name: dataset for dataset in datasets if dataset}
        self.analyses = plan_analyses(self)
        self.blends = plan_blends(self)
        self.benchmark = plan_benchmark(self)

    @property
    def publications(self) -> list[PlannedAnalysis | PlannedBlend]:
        """All that writes results to a directory of its own."""
        return [*self.analyses.values(), *self.blends]

    def get_sibling_assays(self, experiment: PlannedExperiment) -> list[PlannedExperiment]:
        """Return the assays that share their folds with `experiment`, including itself."""
        name = experiment.options.experiment
        return [e for e in self.requested if e.assay and e.options.experiment == name]

    def compute_script_key(self, *names: str) -> str:
        """Hash the scripts with these `names`, and the code that they depend on."""
        scripts = self.workflow_directory / "scripts"
        return compute_code_key(*(scripts / f"{name}.py" for name in names))

    def list_option_files(self, options: Config) -> list[str]:
        """Return the files that the values of `options` name."""
        values = [
            value
            for name, spec in OPTION_SPECS.items()
            if spec.is_file and options.get(name)
            for value in (options[name] if spec.is_repeatable else [options[name]])
        ]
        return [v for v in values if isinstance(v, str) and is_file_path(self.directory / v)]

    def compute_options_key(self, options: Config) -> str:
        """Hash `options` and the files that they name."""
        digests = map(self.input_files.compute_digest, self.list_option_files(options))
        return compute_key(options, *digests)

    def hash_local_files(self) -> dict[str, dict[str, str]]:
        """Return the hashes of the data that are not downloaded, by data set and file."""
        hashes = {}
        for experiment in self.requested:
            dataset = experiment.dataset
            if dataset and dataset.sha256:
                files = get_input_files(experiment.config["data"])
                hashes[experiment.name] = {files[role]: h for role, h in dataset.sha256.items()}
            elif dataset and dataset.name in SHIPPED_DATASETS:
                hashes[dataset.name] = hash_shipped_files(dataset.name)
            elif experiment.config.get("demo") == "margin_tree":
                hashes["srbct"] = hash_shipped_files("srbct")
        return hashes

    def _plan_experiments(
        self, name: str, pipelines: list[PipelineSpec]
    ) -> list[PlannedExperiment]:
        """Plan the experiment `name`, or one for each of its labels."""
        parent = self.config["experiments"][name]
        if assays := expand_assays(self.config, name):
            return self._plan_assays(name, assays, pipelines)
        dataset = self._plan_dataset(name)
        given = {option: parent[option] for option in OPTION_SPECS if option in parent}
        if dataset and dataset.reader_options:  # the reader selects the classes, in any spelling
            given["classes"] = None
        # A benchmark draws the folds that `hdlss run` would.
        seed_name = Options.experiment if "benchmark" in self.config else name
        options = Options(self.config["seed"], seed_name, **given)
        experiments = [
            PlannedExperiment(
                own_name,
                config,
                options,
                pipelines,
                divide_into_jobs(pipelines, config),
                dataset,
                own_name != name,
            )
            for own_name, config in expand_labels(self.config, name).items()
        ]
        return [self._add_fallback(self._add_key(experiment)) for experiment in experiments]

    def _plan_assays(
        self, name: str, assays: dict[str, Config], pipelines: list[PipelineSpec]
    ) -> list[PlannedExperiment]:
        """Plan an experiment for each of `assays`. Its folds and key depend on all of them."""
        parent, code_key = self.config["experiments"][name], self.compute_script_key("ingest")
        given = {option: parent[option] for option in OPTION_SPECS if option in parent}
        options = replace(Options(self.config["seed"], name, **given), classes=None)
        experiments = []
        for assay, config in assays.items():
            own_name, jobs = f"{name}_{assay}", divide_into_jobs(pipelines, config)
            dataset = plan_user_dataset(own_name, config, self.input_files, code_key)
            experiment = PlannedExperiment(own_name, config, options, pipelines, jobs, dataset)
            experiments.append(self._add_key(replace(experiment, assay=assay)))
        keys = [experiment.key for experiment in experiments]
        return [replace(each, key=compute_key(each.key, keys)) for each in experiments]

    def _plan_dataset(self, name: str) -> PlannedDataset | None:
        experiment = self.config["experiments"][name]
        if "data" not in experiment:
            return None
        code_key = self.compute_script_key("ingest")
        if isinstance(experiment["data"], dict):
            return plan_user_dataset(name, experiment, self.input_files, code_key)
        return plan_public_dataset(experiment["data"], self.config["downloads"], code_key)

    def _add_key(self, experiment: PlannedExperiment) -> PlannedExperiment:
        config = experiment.config
        parts: list[Any]
        if experiment.dataset:
            parts = [
                experiment.dataset.key,
                self.compute_options_key(experiment.data_options),
                [experiment.label_selection, config["nested"]],
                self.compute_script_key(*DATA_SCRIPTS[experiment.protocol], *SCORING_SCRIPTS),
            ]
        elif "simulation" in config:
            parts = [
                experiment.select_settings(SIMULATION_KEYS),
                self.compute_script_key("evaluate"),
            ]
        else:
            parts = [
                experiment.select_settings(KEYS_BY_KIND["demo"]),
                self.compute_script_key("demonstrate"),
                compute_code_key(registry.list_modules("study.demos")[config["demo"]]),
                [hash_shipped_files(name) for name in SHIPPED_DATASETS],
            ]
        return replace(experiment, key=compute_key(parts))

    def _add_fallback(self, experiment: PlannedExperiment) -> PlannedExperiment:
        """Let an experiment that asks for the shipped subset use it if the download fails."""
        config = experiment.config | {"classes": sorted(experiment.config.get("classes") or [])}
        if any(config.get(key) != value for key, value in SHIPPED_SUBSET.items()):
            return experiment
        subset = plan_public_dataset("rnaseq", {}, self.compute_script_key("ingest"))
        return replace(experiment, fallback=self._add_key(replace(experiment, dataset=subset)))
