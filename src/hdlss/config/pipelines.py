"""From the `methods` and `steps` of a config, or of a call of `analyze`, to pipelines."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from hdlss.config.schema import Config, check_name, parse_scalar
from hdlss.errors import ConfigError, InputError
from hdlss.tasks import find_task_name, get_default_methods
from hdlss.utils import registry
from hdlss.validation.pipeline import BEST, CUSTOM, PANEL, PipelineSpec, Steps


@dataclass(frozen=True)
class MethodDefaults:
    """What applies to a method unless its entry says otherwise."""

    standardize: bool = False
    soft_clip: bool = False  # if it standardizes
    balance: bool = False


STUDY_DEFAULTS, ANALYSIS_DEFAULTS = MethodDefaults(), MethodDefaults(True, True, True)


def parse_method_names(names: Iterable[object]) -> Config:
    """Return the config entries of methods as a user types them: by name or by dotted path."""
    known = [name for name in registry.list_modules("methods") if name != CUSTOM]
    text = " ".join(map(str, names))
    entries: Config = {}
    for word in text.replace(",", " ").split() or [text]:
        if (name := word.lower().replace("-", "_")) in known:
            entries[name] = {}
        elif "." in word:
            entries[word.rpartition(".")[2]] = {"classifier": word}
        else:
            raise InputError(f"there is no method {name!r}; choose from {', '.join(known)}")
    return entries


def build_pipelines(
    path: list[str], experiment: Config, roles: Collection[str]
) -> list[PipelineSpec]:
    """Return a pipeline for each method of a study's `experiment`, at `path` in the config."""
    steps = _select_alignment_steps(path, experiment, roles)
    pipelines = _build_methods(path, experiment, steps, STUDY_DEFAULTS)
    _check_task(path, pipelines, find_task_name(roles))
    return pipelines


def build_analysis_pipelines(
    path: list[str], experiment: Config, roles: Collection[str], saves_model: bool = True
) -> list[PipelineSpec]:
    """Return the pipelines of an analysis, which normalizes, and has default methods."""
    methods = get_default_methods(task := find_task_name(roles))
    is_unaligned = "batch" in roles and not ("cohort" in roles or experiment.get("align"))
    if is_unaligned and _supports_task("aligned_dwd", task):
        methods = methods | {"aligned_dwd": {}}
    steps = _select_normalization_steps(path, experiment, roles)
    pipelines = _build_methods(path, {"methods": methods} | experiment, steps, ANALYSIS_DEFAULTS)
    _check_task(path, pipelines, task)
    panel_size = experiment.get("panel")
    for name in {BEST, *([PANEL] if panel_size else [])} & {each.name for each in pipelines}:
        raise ConfigError([*path, "methods"], f"`{name}` names a result of the analysis; rename it")
    if saves_model and all(pipeline.method == CUSTOM for pipeline in pipelines):
        raise ConfigError(
            [*path, "methods"], "a `classifier` cannot be saved; add a method that can"
        )
    if not panel_size:
        return pipelines
    first_step = (
        ("align", steps[0][1] | {"panel": True}) if "cohort" in roles else ("reference_genes", {})
    )
    return [*pipelines, _build_panel_pipeline(panel_size, task, first_step)]


def _check_task(path: list[str], pipelines: list[PipelineSpec], task: str) -> None:
    for method in (each.method for each in pipelines if not _supports_task(each.method, task)):
        valid = (name for name in registry.list_modules("methods") if _supports_task(name, task))
        problem = f"{method} is not a method for {task}; choose from {', '.join(valid)}"
        raise ConfigError([*path, "methods"], problem)


def _supports_task(method: str, task: str) -> bool:
    return task in (registry.read_constant("methods", method, "TASKS") or ["classification"])


def _build_panel_pipeline(
    size: int | str, task: str, first_step: tuple[str, Config]
) -> PipelineSpec:
    """Leave out the user's own steps, which might need more genes than the panel has."""
    method = registry.read_constant("tasks", task, "PANEL_METHOD")
    sizes = set(registry.read_constant("methods", method, "GRID"))
    size = size if size == "auto" else int(size)
    if isinstance(size, int):
        sizes.add(size)
    steps: Steps = [first_step, ("standardize", {"unit_sd": True}), ("soft_clip", {})]
    _, options = _parse_method([method], {}, ANALYSIS_DEFAULTS)
    return PipelineSpec(PANEL, method, sorted(sizes), "absolute", options, steps, size)


def _select_normalization_steps(
    path: list[str], experiment: Config, roles: Collection[str]
) -> Steps:
    """Return the steps that bring an analysis's samples to one scale."""
    if "cohort" not in roles:
        normalization = "reference_genes" if "genes" in experiment else "normalize"
        return [(normalization, {}), *_select_alignment_steps(path, experiment, roles)]
    return [("align", {"method": experiment["align"]} if experiment.get("align") else {})]


def _select_alignment_steps(path: list[str], experiment: Config, roles: Collection[str]) -> Steps:
    """Return the steps that align the batches of one cohort."""
    align = experiment.get("align")
    if align == "dwd" and "batch" in roles:
        return [("dwd_adjust", {})]
    if align not in (None, "none"):
        needed = "batches or several cohorts" if align == "dwd" else "several cohorts"
        raise ConfigError([*path, "align"], f"aligning by {align!r} needs {needed}")
    return []


def _build_methods(
    path: list[str], experiment: Config, first_steps: Steps, defaults: MethodDefaults
) -> list[PipelineSpec]:
    shared_steps = _parse_steps([*path, "steps"], experiment.get("steps", []))
    pipelines = []
    for name, entry in experiment.get("methods", {}).items():
        if entry is False:
            continue
        entry_path, entry = [*path, "methods", name], entry if isinstance(entry, dict) else {}
        method, options = _parse_method(entry_path, entry, defaults)
        unit_sd = entry.get("standardize", defaults.standardize)
        steps = [*first_steps, ("standardize", {"unit_sd": unit_sd})]
        if entry.get("soft_clip", defaults.soft_clip and unit_sd):
            steps.append(("soft_clip", {}))
        steps += shared_steps + _parse_steps([*entry_path, "steps"], entry.get("steps", []))
        grid, units = _parse_grid(entry_path, entry, method)
        pipelines.append(PipelineSpec(name, method, grid, units, options, steps))
    if not pipelines:
        raise ConfigError(path, "it has no methods")
    return pipelines


def _parse_method(path: list[str], entry: Config, defaults: MethodDefaults) -> tuple[str, Config]:
    """Return the module and the options of the method whose `entry` is at `path`."""
    options = _parse_option_values(entry.get("options", {}))
    if "classifier" in entry:
        if ("grid" in entry) != ("parameter" in entry):
            raise ConfigError(path, "a classifier's `grid` and `parameter` go together")
        method, classifier, parameter = CUSTOM, entry["classifier"], entry.get("parameter")
        options = {"classifier": classifier, "parameter": parameter, "arguments": options}
    else:
        method = entry.get("method", path[-1])
        check_name(path[:-1], "method", method, set(registry.list_modules("methods")) - {CUSTOM})
        if "grid" in entry and not registry.read_constant("methods", method, "PARAMETER"):
            raise ConfigError(path, f"{method} has no parameter, so it takes no grid")
    parameters = registry.read_keyword_parameters("methods", method, "fit")
    for option in options:
        check_name([*path, "options"], "option", option, parameters)
    if defaults.balance and "balance" in parameters:
        options.setdefault("balance", True)
    return method, options


def _parse_grid(path: list[str], entry: Config, method: str) -> tuple[list[Any], str]:
    """Return the grid and its units. Whole numbers become int, so that each value has one key."""
    grid, units = entry.get("grid"), entry.get("units", "absolute")
    if grid is None:
        default = registry.read_constant("methods", method, "GRID")
        grid, units = ([None], "absolute") if default is None else (map(float, default), "relative")
    elif units != "absolute" and not all(grid):
        raise ConfigError(path, f"a grid in {units} units cannot hold 0 or null")
    return [int(v) if isinstance(v, float) and v.is_integer() else v for v in grid], units


def _parse_steps(path: list[str], entries: list[str | Config]) -> Steps:
    """Parse `entries`, each of which is a step's name, or maps that name to its options."""
    steps = []
    for entry in entries:
        [(name, options)] = ({entry: {}} if isinstance(entry, str) else entry).items()
        check_name(path, "step", name, registry.list_modules("steps"))
        parameters = registry.read_keyword_parameters("steps", name, "fit")
        for option in options:
            check_name([*path, name], "option", option, parameters)
        steps.append((name, _parse_option_values(options)))
    return steps


def _parse_option_values(options: Config) -> Config:
    return {name: parse_scalar(v) if isinstance(v, str) else v for name, v in options.items()}
