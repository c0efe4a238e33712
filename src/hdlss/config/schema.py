"""Validation of a config against its JSON Schema, with one-line errors that name the key."""

import copy
import json
import re
from collections.abc import Iterable, Set
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from hdlss.analysis.options import OPTION_SPECS, ROLES, Options
from hdlss.errors import ConfigError
from hdlss.utils.paths import BUNDLE_DIRECTORY
from hdlss.utils.text_format import format_quoted_list

if TYPE_CHECKING:
    from jsonschema import ValidationError

type Config = dict[str, Any]

SCHEMA_FILE = "schemas/config.schema.yaml"


def check_name(path: Iterable[object], kind: str, name: object, valid: Iterable[str]) -> None:
    """Raise `ConfigError` at `path` unless `name` is among `valid`, and suggest the closest."""
    if name not in (valid := list(valid)):
        if closest := get_close_matches(str(name).lower(), valid, n=1):
            raise ConfigError(path, f"unknown {kind} {name!r}; did you mean {closest[0]!r}?")
        raise ConfigError(
            path, f"unknown {kind} {name!r}; there are {format_quoted_list(valid, 40)}"
        )


def read_yaml(path: Path) -> Any:
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def load_config_schema(workflow_directory: Path = BUNDLE_DIRECTORY / "workflow") -> Config:
    """Return the workflow's schema, with the options and roles as the package declares them."""
    schema = read_yaml(workflow_directory / SCHEMA_FILE)
    properties = get_experiment_schemas(schema)
    properties |= _build_option_schemas()
    for role in ROLES:
        properties["data"]["properties"].setdefault(role, {"type": "string"})
    return schema


def update_schema_file() -> None:
    """Write the declared options to the schema's file, for tools that read only that."""
    path = BUNDLE_DIRECTORY / "workflow" / SCHEMA_FILE
    schemas = _build_option_schemas()
    block = "".join(f"        {name}: {json.dumps(schemas[name])}\n" for name in schemas)
    generated = re.compile(r"(?<=`make schema`\n)( {8}.*\n)*")  # the indentation of `block`
    path.write_text(generated.sub(lambda _: block, path.read_text()))


def get_experiment_schemas(schema: Config) -> Config:
    """Return the schema of each key of an experiment."""
    return schema["properties"]["experiments"]["additionalProperties"]["properties"]


def validate_config(config: Config, schema: Config) -> Config:
    """Return a copy of `config` with the defaults of `schema`, or raise `ConfigError`."""
    from jsonschema import Draft202012Validator

    validator = Draft202012Validator(schema)
    config = json.loads(json.dumps(config, default=_to_json_value))
    if errors := list(validator.iter_errors(config)):
        for error in errors:
            _coerce_type(config, error)
        errors = sorted(validator.iter_errors(config), key=lambda e: e.validator == "required")
    if errors:
        _raise_config_error(errors[0])
    _fill_defaults(config, schema)
    return config


def parse_scalar(text: str) -> Any:
    """Return the number or boolean that `text` spells, or `text` itself. 90% is 0.9."""
    if re.fullmatch(r"\d+\.?\d* ?%", text):
        return float(text[:-1]) / 100
    for number_type in (int, float):
        try:
            return number_type(text)
        except ValueError:
            continue
    return {"true": True, "false": False}.get(text.lower(), text)


def _build_option_schemas() -> Config:
    defaults = {name: value for name, value in vars(Options()).items() if value is not None}
    return {
        name: spec.schema | ({"default": defaults[name]} if name in defaults else {})
        for name, spec in OPTION_SPECS.items()
    }


def _to_json_value(value: Any) -> Any:
    """Convert NumPy values to Python's, sets to lists, and others such as paths to strings."""
    if isinstance(value, Set):
        return sorted(map(str, value))
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _coerce_type(config: Config, error: ValidationError) -> None:
    """Convert a mistyped value in place: `--config offline=true` and YAML's `1e-6` are strings."""
    if error.validator != "type" or not error.absolute_path:
        return
    *parent_keys, key = error.absolute_path
    parent: Any = config
    for parent_key in parent_keys:
        parent = parent[parent_key]
    if isinstance(error.instance, str):
        parent[key] = parse_scalar(error.instance)
    elif error.validator_value == "string" and isinstance(error.instance, int):
        parent[key] = str(error.instance)


def _raise_config_error(error: ValidationError) -> None:
    path, schema = error.absolute_path, dict(error.schema)  # type: ignore[arg-type]
    if error.validator == "additionalProperties":
        for name in error.instance:  # type: ignore[union-attr]
            check_name(path, "key", name, schema["properties"])
    if error.validator == "enum":
        check_name(path, "value", error.instance, map(str, schema["enum"]))
    if path and "description" in schema:
        raise ConfigError(path, f"{error.instance!r} is not {schema['description']}")
    raise ConfigError(path, error.message)


def _fill_defaults(value: Any, schema: Any) -> None:
    """Add the defaults of `schema` to `value` and to its nested mappings, in place."""
    if not (isinstance(value, dict) and isinstance(schema, dict)):
        return
    properties = schema.get("properties", {})
    for name, subschema in properties.items():
        if "default" in subschema:
            value.setdefault(name, copy.deepcopy(subschema["default"]))
    for name, child in value.items():
        _fill_defaults(child, properties.get(name, schema.get("additionalProperties")))
