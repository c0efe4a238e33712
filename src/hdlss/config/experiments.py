"""A config's experiments: their defaults, and the checks that a schema cannot express."""

import re
from typing import Any

from hdlss.analysis.files import ARCHIVE_DIRECTORY, FIGURE_DIRECTORY
from hdlss.analysis.options import OPTION_SPECS, add_default_role
from hdlss.config.pipelines import build_analysis_pipelines, build_pipelines
from hdlss.config.schema import Config, check_name, read_yaml
from hdlss.data.sources import has_cohorts
from hdlss.errors import ConfigError
from hdlss.utils import registry
from hdlss.utils.paths import BUNDLE_DIRECTORY, PACKAGE_DIRECTORY
from hdlss.validation.pipeline import PipelineSpec

SHIPPED_DATASETS = {"srbct": PACKAGE_DIRECTORY / "data" / "srbct"}
SIMULATION_KEYS = ["simulation", "dimensions", "replicates", "train_per_class", "test_per_class"]
KEYS_BY_KIND = {
    "data": ["data", *OPTION_SPECS, "nested", "analysis", "folder", "jobs", "methods", "steps"],
    "simulation": [*SIMULATION_KEYS, "jobs", "methods", "steps"],
    "demo": ["demo", "options"],
}
ANALYSIS_ONLY_KEYS = ["panel", *(name for name, spec in OPTION_SPECS.items() if spec.is_file)]
RESERVED_DIRECTORIES = {"data", "results", FIGURE_DIRECTORY, ARCHIVE_DIRECTORY}
MAX_DIRECTORY_NAME_LENGTH = 60


def apply_defaults(config: Config) -> Config:
    """Merge `config` into the published one, as Snakemake's `configfile` does."""
    return _merge(read_yaml(BUNDLE_DIRECTORY / "config" / "config.yaml"), config)


def complete_experiment(config: Config, name: str, given_keys: Config) -> list[PipelineSpec]:
    """Check the experiment `name`, fill in its defaults in place, and return its pipelines.

    `given_keys` are those that it had before the schema's defaults were added.
    """
    path, experiment = ["experiments", name], config["experiments"][name]
    kind = _find_kind(config, name)
    for key in given_keys:
        if key not in KEYS_BY_KIND[kind]:
            valid = ", ".join(KEYS_BY_KIND[kind][1:])
            raise ConfigError(path, f"`{key}` has no effect with `{kind}`, which takes {valid}")
    if isinstance(data := experiment.get("data"), str):
        check_name([*path, "data"], "data set", data, [*config["downloads"], *SHIPPED_DATASETS])
    experiment.setdefault("draw", {})
    if experiment.setdefault("analysis", isinstance(data, dict)):
        if not experiment["nested"]:
            raise ConfigError(path, "an analysis needs nested folds")
        experiment.setdefault("jobs", "per-method" if "methods" in experiment else "together")
        return build_analysis_pipelines(path, experiment, list_roles(experiment))
    _check_study_experiment(path, experiment)
    experiment.setdefault("jobs", "per-parameter")
    experiment.setdefault("repeats", 1)
    if kind != "demo":
        return build_pipelines(path, experiment, list_roles(experiment))
    check_name([*path, "demo"], "demo", experiment["demo"], registry.list_modules("study.demos"))
    parameters = registry.read_keyword_parameters("study.demos", experiment["demo"], "run")
    for option in experiment["options"]:
        check_name([*path, "options"], "option", option, parameters)
    return []


def list_roles(experiment: Config) -> list[str]:
    """Return the keys of the experiment's `data`, with "cohort" if it has several matrices."""
    data = experiment.get("data")
    roles = add_default_role(data if isinstance(data, dict) else [])
    return [*roles, "cohort"] if has_cohorts(data) else roles


def expand_labels(config: Config, name: str) -> dict[str, Config]:
    """Return the experiment `name`, or one for each of its labels in a subdirectory of its own."""
    experiment = config["experiments"][name]
    if not has_several_labels(experiment):
        return {name: experiment}
    expanded, parent = {}, experiment.get("folder", f"results/{name}")
    for label, directory in assign_label_directories(experiment["data"]["label"]).items():
        if (label_name := f"{name}_{directory}") in config["experiments"]:
            problem = f"{name} needs this name for a label; rename it"
            raise ConfigError(["experiments", label_name], problem)
        data = experiment["data"] | {"label": label}
        expanded[label_name] = experiment | {"data": data, "folder": f"{parent}/{directory}"}
    return expanded


def has_several_labels(experiment: Config) -> bool:
    data = experiment.get("data")
    return isinstance(data, dict) and isinstance(data.get("label"), list)


def assign_label_directories(labels: list[str]) -> dict[str, str]:
    """Return for each label a unique directory name that is safe in a path and not reserved."""
    directories: dict[str, str] = {}
    for label in labels:
        name = re.sub(r"[^A-Za-z0-9_-]+", "_", label).strip("_-")
        name = name[:MAX_DIRECTORY_NAME_LENGTH] or "label"
        while name.lower() in {*RESERVED_DIRECTORIES, *map(str.lower, directories.values())}:
            name += f"_{len(directories) + 1}"
        directories[label] = name
    return directories


def _find_kind(config: Config, name: str) -> str:
    """Return which of the keys `data`, `simulation` and `demo` the experiment has."""
    experiments = config["experiments"]
    kinds = [kind for kind in KEYS_BY_KIND if kind in experiments[name]]
    if not kinds and name not in config["run"]:  # probably a misspelt override
        complete = [other for other, keys in experiments.items() if KEYS_BY_KIND.keys() & keys]
        check_name(["experiments"], "experiment", name, complete)
    if len(kinds) != 1:
        problem = "an experiment needs exactly one of `data`, `simulation` and `demo`"
        raise ConfigError(["experiments", name], problem)
    return kinds[0]


def _check_study_experiment(path: list[str], experiment: Config) -> None:
    """Reject what only an analysis supports."""
    if experiment.get("jobs") == "together" and "data" not in experiment:
        raise ConfigError([*path, "jobs"], "only methods on `data` share their splits")
    for key in (key for key in ANALYSIS_ONLY_KEYS if key in experiment):
        raise ConfigError(path, f"`{key}` needs `analysis: true`")
    if has_several_labels(experiment):
        raise ConfigError([*path, "data", "label"], "only an analysis takes several")
    if has_cohorts(experiment.get("data")):
        raise ConfigError(path, "only an analysis takes several cohorts")


def _merge(base: Any, override: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return override
    return base | {key: _merge(base.get(key), value) for key, value in override.items()}
