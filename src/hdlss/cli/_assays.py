"""The option --assay, and prediction with a model of several assays."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hdlss.cli._options import collect_input_options
from hdlss.errors import InputError
from hdlss.utils.text_format import quote_text

if TYPE_CHECKING:
    from hdlss.model.assays import AssayModel

UNSUPPORTED_OPTIONS = (
    *("adapt", "scale", "save", "report", "sample_reports"),
    *("prevalence", "positive", "times"),
)


def add_assay_option(section: Any) -> None:
    """Add --assay to `section` of the help."""
    section.add_argument(
        "--assay",
        action="append",
        metavar="NAME=FILE",
        help="instead of MATRIX: one of several assays of the same samples; give it for each",
    )


def parse_assay_paths(args: argparse.Namespace) -> dict[str, Path]:
    """Return the file of each assay that `args` names."""
    if args.matrix:
        raise InputError("give either MATRIX or --assay, not both")
    paths = {}
    for text in args.assay:
        name, _, path = text.partition("=")
        if not path or name in paths:
            raise InputError(f"--assay is {quote_text(text)}; give NAME=FILE, with each NAME once")
        paths[name] = Path(path).expanduser()
    return paths


def predict_assays(model: AssayModel, args: argparse.Namespace) -> tuple[dict[str, Any], list[str]]:
    """Apply `model` to the assays of `args`. Returns the table's columns and the messages."""
    from hdlss.data.readers import read_dataset
    from hdlss.model.assays import name_assay_in_errors, validate_prediction
    from hdlss.model.covariates import move_covariates_to_sheet

    if not args.assay:
        raise InputError(f"the model blends {', '.join(model.assays)}; give --assay NAME=FILE")
    for name in (name for name in UNSUPPORTED_OPTIONS if getattr(args, name)):
        raise InputError(
            f"--{name.replace('_', '-')} does not apply to several assays; use it with one assay's "
            "model, in the subdirectory of that name"
        )
    predictions, datasets, messages = {}, [], []
    for name, path in parse_assay_paths(args).items():
        own = model.get_assay_model(name)
        options: dict[str, Any] = collect_input_options(args) | {"matrix": path}
        options["missing"] = own.resolve_missing_mode(args.missing, None)
        with name_assay_in_errors(name):
            data = read_dataset(
                **options, known_genes=own.genes, known_aliases=own.aliases, keep_unlabelled=True
            )
            data = move_covariates_to_sheet(data, own.covariates.names if own.covariates else [])
            predictions[name] = own.classify(
                data.values, data.genes, data.samples, sheet=data.sheet, missing=data.missing
            )
        datasets.append(data)
        messages += [f"In {quote_text(name)}: {note}" for note in data.notes]
    prediction = model.combine_predictions(predictions)
    messages += map(str, prediction.remarks)
    if not model.output.has_outcomes(datasets[0].columns):
        return prediction.build_columns(), messages
    outcomes, lines = validate_prediction(prediction, datasets)
    return prediction.build_columns(outcomes), messages + lines
