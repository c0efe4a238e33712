"""The model file, which docs/predict.md specifies. Every later release must open it."""

from pathlib import Path
from typing import Any

import numpy as np

from hdlss.errors import InputError
from hdlss.model.format1 import migrate_format1
from hdlss.model.format2 import migrate_format2
from hdlss.remarks import Remark
from hdlss.storage.archive import (
    DamagedArchiveError,
    Stored,
    UnknownKindError,
    compute_checksum,
    decode_object,
    encode_object,
    read_archive,
    require,
    write_archive,
)
from hdlss.storage.atomic import write_atomically
from hdlss.storage.run_directory import (
    check_results_current,
    find_changed_inputs,
    find_run_root,
    is_run_directory,
)
from hdlss.utils.registry import list_modules, load_module
from hdlss.utils.text_format import format_quoted_list, quote_text

FORMAT, FILE_NAME = 3, "model.npz"
MIGRATIONS = {1: migrate_format1, 2: migrate_format2}  # each to the next format
MAX_UNPACKED_BYTES = 2e9


def save_model(model: Stored, path: Path) -> None:
    """Write `model` to `path` atomically."""
    description, arrays = encode_object(model)
    checksum = compute_checksum(description, arrays)
    metadata = {"format": FORMAT, "model": description, "checksum": checksum}
    with write_atomically(path) as temporary_path:
        write_archive(temporary_path, metadata, arrays, compressed=True)


def validate_model_path(path: Path, is_adapted: bool) -> None:
    """Refuse a `path` that holds anything but a model. An adapted one replaces no trained one."""
    name = quote_text(str(path))
    if not path.parent.is_dir():
        raise InputError(f"the directory of {name} does not exist")
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    try:
        existing = read_model(path) if path.is_file() else None
    except InputError:
        existing = None
    if not existing or (is_adapted and not existing.is_adapted):
        kind = "adapted model" if is_adapted else "model"
        raise InputError(f"{name} exists and is no {kind}; save the model under another name")


def describe_changed_inputs(path: Path) -> list[Remark]:
    """Warn if `path` is the directory of a run whose input files have changed since."""
    if not (path.is_dir() and (changed := find_changed_inputs(path))):
        return []
    text = (
        f"The model is older than its input {format_quoted_list(changed)}. If that was corrected, "
        f"bring the model up to date with `hdlss rerun {find_run_root(path)}`."
    )
    return [Remark("changed_inputs", text, warning=True, values={"inputs": changed})]


def find_model_file(path: Path) -> Path:
    """Return the model file that `path` names, directly or as the directory of a run."""
    if path.is_dir():
        check_results_current(path)
        path /= FILE_NAME
    if path.is_file():
        return path
    root = find_run_root(path.parent)
    # A run of several labels has a subdirectory for each.
    candidates = sorted(str(file.parent) for file in path.parent.glob(f"*/{FILE_NAME}"))
    if is_run_directory(root) and (path.parent / "earlier").is_dir() and not candidates:
        raise InputError(
            f"the last run in {str(root)!r} has not finished, and the results before it are in "
            f"earlier/; finish it with `hdlss rerun {root}`"
        )
    examples = f", such as {format_quoted_list(candidates)}" if candidates else ""
    raise InputError(
        f"there is no model at {str(path)!r}; give the directory of a finished run{examples}"
    )


def read_model(path: Path) -> Any:
    """Read the model file `path`, of any format. Only a defect of the file is an `InputError`."""
    for task_name in list_modules("model.outputs"):  # registers their kinds
        load_module("model.outputs", task_name)
    is_intact = False
    try:
        metadata, arrays = read_archive(path, MAX_UNPACKED_BYTES)
        require(isinstance(metadata, dict) and type(metadata["format"]) is int, "format is absent")
        if metadata["format"] > FORMAT:
            raise UnknownKindError(f"format {metadata['format']}")
        if metadata["format"] not in MIGRATIONS:
            is_intact = metadata["checksum"] == compute_checksum(metadata["model"], arrays)
            require(is_intact, "the checksum does not match")
        floats = (array for array in arrays.values() if array.dtype.kind == "f")
        require(all(np.isfinite(array).all() for array in floats), "a number is not finite")
        while migrate := MIGRATIONS.get(metadata["format"]):
            metadata = migrate(metadata, arrays)
        return decode_object(metadata["model"], arrays)
    except UnknownKindError:
        raise InputError(
            f"{str(path)!r} is a model of a later release; upgrade hdlss to use it"
        ) from None
    except DamagedArchiveError as error:
        if is_intact:
            raise RuntimeError(f"hdlss rejects {str(path)!r}, which is intact: {error}") from error
        raise InputError(
            f"{str(path)!r} is damaged or not a model; give the {FILE_NAME} of a finished run"
        ) from error
