"""The `hdlss` command. A subcommand is a module with `configure(parser)` and `run(args)`.

Those modules import what is heavy inside `run`, so that `--help` answers at once.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from hdlss import __version__
from hdlss.cli._options import StoreOnce
from hdlss.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, by default the process's, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):  # a locale may lack the letters of an id or a class
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="hdlss",
        description="Predict classes, survival or a quantity when genes far outnumber samples.",
    )
    parser.add_argument("--version", action="version", version=f"hdlss {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in (m.name for m in iter_modules(__path__) if not m.name.startswith("_")):
        module = import_module(f"{__name__}.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.register("action", None, StoreOnce)
        module.configure(command)
        command.set_defaults(run=module.run)
    arguments = list(sys.argv[1:] if argv is None else argv)
    separator_index = arguments.index("--") if "--" in arguments else len(arguments)
    args, unknown = parser.parse_known_args(arguments[:separator_index])
    if unknown:
        are_files = "matrix" in args and all(map(os.path.exists, unknown))
        hint = "; to read many files, put their pattern in quotes" if are_files else ""
        parser.error(f"unrecognized arguments: {' '.join(unknown[:5])}{hint}")
    if snakemake_arguments := arguments[separator_index + 1 :]:
        if "snakemake" not in args:
            parser.error("this command takes no options after --")
        args.snakemake = snakemake_arguments
    try:
        return args.run(args) or 0
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"hdlss: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
