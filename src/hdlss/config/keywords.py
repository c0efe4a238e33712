"""The keyword arguments of `analyze`, validated like an analysis in a config."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from hdlss.analysis.options import OPTION_SPECS, Options, add_default_role
from hdlss.config.pipelines import build_analysis_pipelines, parse_method_names
from hdlss.config.schema import (
    Config,
    get_experiment_schemas,
    load_config_schema,
    validate_config,
)
from hdlss.errors import ConfigError, InputError
from hdlss.validation.pipeline import PipelineSpec


def parse_analysis_settings(
    settings: Mapping[str, Any], roles: Collection[str] = ()
) -> tuple[Options, list[PipelineSpec]]:
    """Return the options and pipelines that `settings` describe, for a sheet with these `roles`."""
    schema = load_config_schema()
    key_schemas = get_experiment_schemas(schema)
    properties = {name: key_schemas[name] for name in [*OPTION_SPECS, "methods", "steps"]}
    schema |= {"properties": properties | {"seed": {"type": "integer"}}, "required": []}
    config = {
        name: _parse_list(name, value) for name, value in settings.items() if value is not None
    }
    estimators: dict[str, Any] = {}
    if "methods" in config:
        config["methods"], estimators = _parse_methods(config["methods"])
    try:
        config = validate_config(config, schema)
        pipelines = build_analysis_pipelines([], config, add_default_role(roles))
    except ConfigError as error:
        raise InputError(f"{'.'.join(error.path) or 'analyze'}: {error.problem}") from None
    options = {name: value for name, value in config.items() if name not in ("methods", "steps")}
    return Options(**options), [
        replace(pipeline, options=pipeline.options | {"classifier": estimators[pipeline.name]})
        if pipeline.name in estimators
        else pipeline
        for pipeline in pipelines
    ]


def _parse_list(name: str, value: Any) -> Any:
    """Accept for a list-valued option what its flag accepts: names with commas, or one file."""
    if name not in OPTION_SPECS or OPTION_SPECS[name].schema.get("type") != "array":
        return value
    if hasattr(value, "columns"):
        raise InputError(f"{name} takes names; give the data frame as `samples`")
    if not isinstance(value, str | Path):
        return value
    if OPTION_SPECS[name].is_repeatable:
        return [value]
    return [item.strip() for item in str(value).split(",")]


def _parse_methods(methods: Any) -> tuple[Config, dict[str, Any]]:
    """Return the config's `methods`, and the estimator instances, which JSON cannot hold."""
    entries = dict(methods) if isinstance(methods, Mapping) else _name_methods(methods)
    estimators = {}
    for name, entry in entries.items():
        entry = {"classifier": entry} if _is_estimator(entry) else entry
        if isinstance(entry, Mapping) and _is_estimator(entry.get("classifier")):
            estimators[name] = entry["classifier"]
            entries[name] = {**entry, "classifier": type(entry["classifier"]).__name__}
    return entries, estimators


def _name_methods(methods: Any) -> dict[str, Any]:
    """Name each estimator instance after its class, with a number if that name is taken."""
    is_sequence = isinstance(methods, Iterable) and not isinstance(methods, str)
    items = list(methods) if is_sequence and not _is_estimator(methods) else [methods]
    names = [item for item in items if not _is_estimator(item)]
    entries = parse_method_names(names) if names or not items else {}
    for estimator in filter(_is_estimator, items):
        name = type(estimator).__name__
        entries[f"{name}_{len(entries) + 1}" if name in entries else name] = estimator
    return entries


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)
