"""Bring a run directory up to date with its config.yaml and its input files."""

import argparse
from pathlib import Path

from hdlss.cli._workflow import add_workflow_options, run_workflow
from hdlss.errors import InputError
from hdlss.storage.run_directory import CONFIG, MARKER


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", type=Path, metavar="DIR", help="made by `run` or `study`")
    add_workflow_options(parser, has_out=False)


def run(args: argparse.Namespace) -> int:
    if not all((args.directory / name).exists() for name in (MARKER, CONFIG)):
        raise InputError(f"{args.directory} was not made by `hdlss run` or `hdlss study`")
    return run_workflow(args, args.directory)[0]
