"""Compare methods on your own data, and save a report, a gene list and a model."""

import argparse
from pathlib import Path
from typing import Any

from hdlss.analysis.files import FILES
from hdlss.analysis.options import INPUT, MODEL, OPTION_SPECS, Options, OptionSpec, is_file_path
from hdlss.cli._assays import add_assay_option, parse_assay_paths
from hdlss.cli._options import add_input_options, collect_input_options, split_names
from hdlss.cli._workflow import add_workflow_options, run_workflow
from hdlss.data.hashes import is_directory_or_glob
from hdlss.data.sources import FILE_KEYS
from hdlss.errors import ConfigError, InputError
from hdlss.utils.text_format import quote_text

FLAG_SPECS = {name: spec for name, spec in OPTION_SPECS.items() if spec.section}


def configure(parser: argparse.ArgumentParser) -> None:
    sections = add_input_options(parser, several=True)
    add_assay_option(sections[INPUT])
    sections[MODEL].add_argument(
        "--methods",
        metavar="A,B",
        help="names, or dotted paths of scikit-learn classes; default: a blend of four",
    )
    for name, spec in FLAG_SPECS.items():
        sections[spec.section].add_argument(
            _format_flag(name), help=spec.help, **_get_flag_settings(spec)
        )
    add_workflow_options(parser)


def run(args: argparse.Namespace) -> int:
    def prepare(plan: Any) -> None:
        from hdlss.jobs.preparation import prepare_analyses

        prepare_analyses(plan)

    try:
        status, plan = run_workflow(args, args.out, _build_config(args), prepare)
    except ConfigError as error:  # the user has typed flags, and seen no config
        if names := [name for name in error.path if name in vars(args)]:
            raise InputError(f"{_format_flag(names[-1])}: {error.problem}") from None
        raise
    analyses: list[Any] = [*(plan.blends or plan.analyses.values())] if plan else []
    for analysis in (each for each in analyses if (args.out / each.marker).exists()):
        directory = args.out / analysis.directory
        if len(analyses) > 1:
            print(f"\nLabel {quote_text(analysis.source['label'])}")
        verdict = (directory / FILES["verdict"]).read_text("utf-8")
        print(verdict, f"Report: {directory / FILES['page']}", sep="\n")
    return status


def _format_flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _get_flag_settings(spec: OptionSpec) -> dict[str, Any]:
    """Return the keyword arguments of `add_argument` for an option."""
    if spec.schema.get("type") == "boolean":
        return {"action": "store_const", "const": True}
    if spec.is_repeatable:
        return {"action": "append", "metavar": spec.metavar}
    value_type = split_names if spec.schema.get("type") == "array" else str
    return {"type": value_type, "choices": spec.schema.get("enum"), "metavar": spec.metavar}


def _build_config(args: argparse.Namespace) -> dict[str, Any]:
    from hdlss.config.pipelines import parse_method_names

    data = _build_data_config(args)
    classes = data.pop("classes", None)
    experiment: dict[str, Any] = {"data": data, "folder": "."}
    for name, spec in FLAG_SPECS.items():
        if (value := getattr(args, name)) is not None:
            experiment[name] = _parse_flag_value(value, spec)
    if classes is not None:
        if len(set(classes)) < 2:
            raise InputError("--classes needs two classes at least, with a comma between them")
        experiment["classes"] = list(dict.fromkeys(classes))
    if args.methods is not None:
        experiment["methods"] = parse_method_names([args.methods])
    name = Options.experiment
    return {"run": [name], "study_report": False, "experiments": {name: experiment}}


def _parse_flag_value(value: Any, spec: OptionSpec) -> Any:
    """Return a flag's `value` as a config holds it. Paths become absolute."""
    from hdlss.config.schema import parse_scalar

    if spec.is_repeatable and isinstance(value, list):
        return [_parse_flag_value(item, spec) for item in value]
    if spec.is_file:
        return str(Path(value).absolute()) if is_file_path(value) else value
    is_text = spec.schema.get("type") in ("string", "array", "boolean")
    return value if is_text else parse_scalar(value)


def _build_data_config(args: argparse.Namespace) -> dict[str, Any]:
    data = collect_input_options(args)
    if labels := list(dict.fromkeys(data.get("label", []))):
        data["label"] = labels if len(labels) > 1 else labels[0]
    if args.assay:
        del data["matrix"]
        paths = parse_assay_paths(args)
        data["assays"] = {name: _resolve_path(path, "matrix") for name, path in paths.items()}
    elif not data["matrix"]:
        if len(data.get("samples", [])) != 2:
            raise InputError("no MATRIX is given; put it, or them, before --samples")
        *data["samples"], matrix = data["samples"]  # as in `--samples SHEET MATRIX`
        data["matrix"] = [matrix]
    for key in (key for key in FILE_KEYS if key in data):
        files = [_resolve_path(path, key) for path in data[key]]
        data[key] = files if len(files) > 1 else files[0]
    return data


def _resolve_path(path: Path, key: str) -> str:
    """Return the absolute `path` for the config's `key`. It must exist."""
    if not (path.is_file() or (key == "matrix" and is_directory_or_glob(path))):
        raise InputError(f"there is no file {str(path)!r}")
    return str(path.absolute())
