"""Run the published study in a directory of its own."""

import argparse
from typing import Any

from hdlss.cli._workflow import add_workflow_options, run_workflow


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", metavar="A,B", help="the experiments to run; default: all")
    parser.add_argument("--offline", action="store_true", help="never touch the network")
    add_workflow_options(parser)


def run(args: argparse.Namespace) -> int:
    config: dict[str, Any] = {"offline": args.offline}
    if args.only:
        config["run"] = list(dict.fromkeys(name.strip() for name in args.only.split(",")))
    status, plan = run_workflow(args, args.out, config)
    if plan and not status and (report := args.out / "results" / "report.html").exists():
        print(f"Report: {report}")
    return status
