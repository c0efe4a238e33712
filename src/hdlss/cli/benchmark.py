"""Compare methods across several data sets, with ranks and paired tests."""

import argparse
from pathlib import Path

from hdlss.analysis.files import BENCHMARK_FILES
from hdlss.cli._options import split_names
from hdlss.cli._workflow import add_workflow_options, run_workflow


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "table",
        type=Path,
        metavar="TABLE",
        help="a row for each data set, with the columns name, matrix, samples and label; or "
        "response, or time and event, in place of label",
    )
    parser.add_argument(
        "--methods",
        nargs="+",
        action="extend",
        metavar="A,B",
        help="names, dotted paths of scikit-learn classes, and `best` for the default blend; "
        "default: that blend and its members",
    )
    add_workflow_options(parser)


def run(args: argparse.Namespace) -> int:
    from hdlss.benchmark.table import build_benchmark_config

    config = build_benchmark_config(args.table, split_names(",".join(args.methods or [])))
    status, plan = run_workflow(args, args.out, config)
    if plan and not status and (page := args.out / BENCHMARK_FILES["page"]).exists():
        print(f"Report: {page}")
    return status
