"""From the user's table of data sets to the config of a benchmark."""

import sys
from pathlib import Path

from hdlss.analysis.options import ROLES
from hdlss.config.experiments import assign_label_directories
from hdlss.config.pipelines import parse_method_names
from hdlss.config.schema import Config
from hdlss.data.readers import read_rows
from hdlss.errors import InputError
from hdlss.tasks import find_task_name, get_default_methods
from hdlss.utils.text_format import format_quoted_list, quote_text
from hdlss.validation.pipeline import BEST

FILE_COLUMNS = ("matrix", "samples", "annotation")
DATA_COLUMNS = (*FILE_COLUMNS, *ROLES, "orientation", "values", "missing")
COLUMNS = ("name", "scale", *DATA_COLUMNS)


def build_benchmark_config(path: Path, method_names: list[str]) -> Config:
    """Build the config that runs `method_names`, or the defaults, on each row of `path`."""
    rows = _read_datasets(path)
    tasks = {find_task_name(row) for row in rows.values()}
    if len(tasks) > 1:
        raise InputError(f"{path.name} mixes {' and '.join(sorted(tasks))}; give a table for each")
    methods: Config = {} if method_names else {BEST: {}, **get_default_methods(tasks.pop())}
    for name in dict.fromkeys(method_names):
        entry = {BEST: {}} if name.lower() == BEST else parse_method_names([name])
        if any(methods.get(key, value) != value for key, value in entry.items()):
            raise InputError(f"two methods would be called {format_quoted_list(entry)}")
        methods |= entry
    # The prefix keeps a data set apart from the study's experiment of the same name.
    datasets = {name: f"data_{safe}" for name, safe in assign_label_directories([*rows]).items()}
    experiments = {
        datasets[name]: {
            "data": {key: row[key] for key in DATA_COLUMNS if key in row},
            **({"scale": row["scale"]} if "scale" in row else {}),
        }
        for name, row in rows.items()
    }
    return {
        "run": list(experiments),
        "study_report": False,
        "benchmark": {"methods": methods, "names": {v: k for k, v in datasets.items()}},
        "experiments": experiments,
    }


def _read_datasets(path: Path) -> dict[str, dict[str, str]]:
    """Read the non-empty cells of each row by name. Paths become absolute."""
    if not path.is_file():
        raise InputError(f"there is no file {str(path)!r}")
    header, *rows = read_rows(path)
    header = [column.strip().lower() for column in header]
    if not rows or header.count("name") != 1 or header.count("matrix") != 1:
        raise InputError(
            f"{path.name} needs a header with the columns name, matrix, samples and label, and a "
            f"row for each data set; its first row has {format_quoted_list(header)}"
        )
    if ignored := [column for column in header if column and column not in COLUMNS]:
        print(f"hdlss: ignoring the columns {format_quoted_list(ignored)}", file=sys.stderr)
    datasets = {}
    for cells in rows:
        row = {key: cell.strip() for key, cell in zip(header, cells, strict=True) if cell.strip()}
        if "name" not in row or "matrix" not in row:
            raise InputError(
                f"a row of {path.name} lacks its name or matrix: {format_quoted_list(cells)}"
            )
        if row["name"] in datasets:
            raise InputError(f"{path.name} has two data sets named {quote_text(row['name'])}")
        files = {key: _resolve_path(row[key], path) for key in FILE_COLUMNS if key in row}
        datasets[row["name"]] = row | files
    return datasets


def _resolve_path(cell: str, table: Path) -> str:
    """Find the path in `cell` relative to the `table`, or else to the working directory."""
    for directory in (table.parent, Path()):
        if (path := directory / Path(cell).expanduser()).exists():
            return str(path.absolute())
    raise InputError(f"{table.name} names the file {cell!r}, which does not exist")
