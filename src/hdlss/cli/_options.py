"""The options that tell `inspect`, `run` and `predict` what to read."""

import argparse
import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hdlss.analysis.options import HELP_SECTIONS, INPUT, ROLES, TARGET


def split_names(text: str) -> list[str]:
    """Split `text` at commas and line breaks, except inside double quotes."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


_NAME_LIST: dict[str, Any] = {"type": split_names, "metavar": "A,B"}
_READER_OPTIONS: dict[str, dict[str, Any]] = {
    "orientation": {
        "choices": ["genes-in-rows", "samples-in-rows"],
        "help": "which way round the matrix is",
    },
    "values": {
        "metavar": "NAME",
        "help": "the quantity (such as TPM or iBAQ), worksheet, R object or layer to read",
    },
    "long": {
        "type": split_names,
        "metavar": "SAMPLE,GENE,VALUE",
        "help": "the columns of a table with a row for each value; replicates are averaged",
    },
    "missing": {
        "choices": ["impute", "zero"],
        "help": "what an empty cell means; default: impute, or what it meant to the model",
    },
    "na_values": _NAME_LIST | {"help": "further text that marks a missing value, such as n.d."},
    "keep": _NAME_LIST
    | {"help": "rows or columns that are genes or samples, whatever they look like"},
    "ignore": _NAME_LIST | {"help": "rows or columns that are neither genes nor samples"},
}


class StoreOnce(argparse.Action):
    """The default action. Given an option twice, argparse would silently keep the last value."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        if getattr(namespace, self.dest) not in (None, value):
            advice = ", with commas between the names" if "," in str(self.metavar) else ""
            parser.error(f"{flag} is given more than once; give one{advice}")
        setattr(namespace, self.dest, value)


def add_input_options(
    parser: argparse.ArgumentParser,
    *,
    design: bool = True,
    several: bool = False,
    needs_matrix: bool = True,
) -> dict[str, Any]:
    """Add MATRIX and its options, and return the sections of the help by title.

    Without `design`, only the columns of the target can be named. With `several`, the matrices,
    the sheets and the labels are lists, and every role has a flag.
    """
    sections = {title: parser.add_argument_group(title) for title in HELP_SECTIONS}
    _add_files(sections[INPUT], several, needs_matrix)
    targets = [name for name, role in ROLES.items() if role.section == TARGET]
    roles = ROLES if several else [*targets, "group", "batch"] if design else targets
    _add_roles(sections, roles, several)
    if design:
        sections[TARGET].add_argument(
            "--classes",
            help="keep only these classes; put a name that has a comma in double quotes",
            **_NAME_LIST,
        )
    reading = parser.add_argument_group("how to read MATRIX (needed only if a message asks for it)")
    for name, settings in _READER_OPTIONS.items():
        reading.add_argument(f"--{name.replace('_', '-')}", **settings)
    return sections


def collect_input_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the input options that were given, as keyword arguments of `read_dataset`."""
    names = ["matrix", "samples", *ROLES, "classes", *_READER_OPTIONS, "annotation"]
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def _add_files(section: Any, several: bool, needs_matrix: bool) -> None:
    section.add_argument(
        "matrix",
        type=Path,
        metavar="MATRIX",
        nargs="*" if several else None if needs_matrix else "?",
        help="CSV or TSV (also compressed), xlsx, Parquet, RDS, RData, GCT, a GEO series matrix or "
        "h5ad; or a directory, or a pattern in quotes, with one file for each sample",
    )
    section.add_argument(
        "--samples",
        type=Path,
        metavar="SHEET",
        help="a table of the samples' classes and other data, or a CLS file",
        **({"nargs": "+", "action": "extend"} if several else {}),
    )
    section.add_argument(
        "--annotation",
        type=Path,
        action="append",
        metavar="FILE",
        help="a table of probes and their genes, such as GEO's; give one for each platform",
    )


def _add_roles(sections: dict[str, Any], names: Iterable[str], several: bool) -> None:
    for name in names:
        role, is_list = ROLES[name], several and name == "label"
        sections[role.section].add_argument(
            f"--{name}",
            action="append" if is_list else None,
            metavar="COLUMN",
            help=role.help + ("; give it several times for an analysis of each" if is_list else ""),
        )
