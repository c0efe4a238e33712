"""Apply the model of a run to new samples, and evaluate it if their outcomes are known."""

import argparse
import hashlib
import sys
from pathlib import Path
from typing import Any

from hdlss.analysis.options import INPUT
from hdlss.cli._assays import add_assay_option, predict_assays
from hdlss.cli._options import add_input_options, collect_input_options, split_names
from hdlss.errors import InputError
from hdlss.tasks import list_target_roles
from hdlss.utils.scales import SCALES
from hdlss.utils.text_format import join_with_and, quote_text


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    parser.add_argument(
        "model", type=Path, metavar="MODEL", help="a run's directory or its model.npz"
    )
    add_assay_option(add_input_options(parser, design=False, needs_matrix=False)[INPUT])
    parser.add_argument(
        "--group",
        metavar="COLUMN",
        help="the column with the patients, so that the confidence intervals count each once",
    )
    parser.add_argument(
        "--scale",
        choices=list(SCALES),
        help="what the values are: ct for qPCR cycles, or another if the wrong one is detected",
    )
    parser.add_argument(
        "--adapt",
        choices=["cohort", "sample"],
        help="for samples from another laboratory or platform: adapt the model to "
        "them as a cohort, or to each sample on its own",
    )
    parser.add_argument(
        "--prevalence",
        type=parse_share,
        metavar="SHARE",
        help="give probabilities and predictive values for a population in which this share is "
        "positive",
    )
    parser.add_argument("--positive", metavar="CLASS", help="the class whose prevalence is given")
    parser.add_argument(
        "--times",
        type=split_names,
        metavar="T1,T2",
        help="the times at which a survival model gives probabilities, in the unit of its training",
    )
    parser.add_argument(
        "--save",
        type=Path,
        metavar="FILE",
        help="keep the adapted model, for that laboratory's later samples; a survival or "
        "regression model is recalibrated if outcomes are given",
    )
    parser.add_argument(
        "--report",
        type=Path,
        metavar="FILE",
        help="also write a page on each sample's call; with outcomes, an external validation",
    )
    parser.add_argument(
        "--sample-reports",
        type=Path,
        metavar="DIR",
        help="also write a printable page for each sample, with nobody else on it",
    )


def parse_share(text: str) -> float:
    """Parse `text`, such as "0.05" or "5%"."""
    from hdlss.config.schema import parse_scalar

    return float(parse_scalar(text))


def run(args: argparse.Namespace) -> None:
    """Write the table of predictions to standard output, and the remarks to standard error."""
    from hdlss.data.readers import read_dataset
    from hdlss.model import TrainedModel
    from hdlss.model.adapted_route import build_adapted_model
    from hdlss.model.covariates import move_covariates_to_sheet
    from hdlss.model.external_validation import ExternalValidation
    from hdlss.model.file import describe_changed_inputs, find_model_file, read_model, save_model

    _validate_output_paths(args)
    model_file = find_model_file(args.model)
    model = read_model(model_file)
    for role in list_target_roles():
        if getattr(args, role, None) is not None and role not in model.output.roles:
            options = join_with_and(f"--{name}" for name in model.output.roles)
            raise InputError(
                f"--{role} does not apply to a {model.output.task_name} model; its outcome is "
                f"given with {options}"
            )
    if not isinstance(model, TrainedModel):
        columns, messages = predict_assays(model, args)
        return _print_results(columns, [*messages, *map(str, describe_changed_inputs(args.model))])
    if args.assay or not args.matrix:
        raise InputError("the model is of one matrix; give MATRIX, and no --assay")
    input_options = collect_input_options(args)
    input_options["missing"] = model.resolve_missing_mode(args.missing, args.adapt)
    data = read_dataset(
        **input_options, known_genes=model.genes, known_aliases=model.aliases, keep_unlabelled=True
    )
    data = move_covariates_to_sheet(data, model.covariates.names if model.covariates else [])
    prediction = model.classify(
        data.values,
        data.genes,
        data.samples,
        args.scale or (data.scale if args.adapt else None),  # an export may state its scale
        adapt=args.adapt,
        sheet=data.sheet,
        prevalence=args.prevalence,
        positive=args.positive,
        times=args.times,
        missing=data.missing,
    ).add_remarks(describe_changed_inputs(args.model))
    messages = [*data.notes, *prediction.notes, *(f"Warning: {d}" for d in prediction.doubts)]
    if data.missing == "zero" and not args.missing:
        messages.insert(0, "An empty cell is read as 0, as it was when the model was made.")
    validation, outcomes = None, {}
    if model.output.has_outcomes(data.columns):
        validation = ExternalValidation.from_prediction(prediction, data)
        outcomes = {role: data.columns[role] for role in model.output.roles}
        messages += validation.format_lines()
    columns = prediction.build_columns(outcomes)
    if args.save:
        adapted = build_adapted_model(prediction, data.columns)
        save_model(adapted, args.save)
        kind = "recalibrated" if outcomes and not adapted.classes else "adapted"
        messages.append(f"Saved the {kind} model as {quote_text(str(args.save))}.")
    if args.report or args.sample_reports:
        from hdlss.report.prediction.files import write_page, write_sample_pages
        from hdlss.report.prediction.page import PredictionReport

        source = {name: getattr(args, name).absolute().name for name in ("model", "matrix")}
        source["sha256"] = hashlib.sha256(model_file.read_bytes()).hexdigest()
        report = PredictionReport(prediction, columns, validation, data.notes, source)
        if args.sample_reports:
            write_sample_pages(
                prediction.samples.ids, report.render_sample_pages(), args.sample_reports
            )
            messages.append(f"A page for each sample: {args.sample_reports}")
        if args.report:
            write_page(report.html, args.report)
            messages.append(f"Report: {args.report}")
    _print_results(columns, messages)


def _print_results(columns: dict[str, Any], messages: list[str]) -> None:
    """Write the table `columns` to standard output, and `messages` to standard error."""
    from hdlss.storage.tsv import write_columns

    write_columns(columns, sys.stdout)
    sys.stdout.flush()
    for message in messages:
        print(message, file=sys.stderr)


def _validate_output_paths(args: argparse.Namespace) -> None:
    """Refuse an `args.save` or `args.report` that would replace a file of another kind."""
    from hdlss.model.file import validate_model_path

    if args.save:
        if not args.adapt:
            raise InputError("--save keeps an adapted model; add --adapt cohort or --adapt sample")
        if args.report and args.report.resolve() == args.save.resolve():
            name = quote_text(str(args.save))
            raise InputError(f"--save and --report both name {name}; give each a file of its own")
        validate_model_path(args.save, is_adapted=True)
    if args.report:
        from hdlss.report.prediction.files import validate_report_path

        validate_report_path(args.report)
