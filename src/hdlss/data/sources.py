"""The files that the `data` of a config names. It imports no numerical library."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hdlss.errors import InputError
from hdlss.utils.text_format import format_quoted_list

FILE_KEYS = ("matrix", "samples", "annotation")  # each is a path, or a list of them


def get_input_files(source: Mapping[str, Any]) -> dict[str, str]:
    """Return each path of `source` by its key, which is numbered if it has a list."""
    files: dict[str, str] = {}
    for key in (key for key in FILE_KEYS if key in source):
        if isinstance(paths := source[key], list):
            files |= {f"{key} {number}": path for number, path in enumerate(paths, 1)}
        else:
            files[key] = paths
    return files


def get_matrix_paths(source: Mapping[str, Any]) -> list[str]:
    return source["matrix"] if isinstance(source["matrix"], list) else [source["matrix"]]


def has_cohorts(source: Any) -> bool:
    return isinstance(source, dict) and (
        "cohort" in source or ("matrix" in source and len(get_matrix_paths(source)) > 1)
    )


def derive_cohort_names(paths: Sequence[Path | str]) -> list[str]:
    """Name the cohorts by their files' stems or, if those repeat, by their directories."""
    files = [Path(path).absolute() for path in paths]
    for names in (
        [file.name.split(".")[0] for file in files],
        [file.parent.name for file in files],
        [file.name for file in files],
        [f"{file.parent.name}/{file.name}" for file in files],
        [str(file) for file in files],
    ):
        if len(set(names) - {""}) == len(names):
            return names
    raise InputError(
        f"a matrix is given twice among {format_quoted_list(map(str, paths))}; give each once"
    )
