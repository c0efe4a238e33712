"""A directory that an `hdlss` command created: its config, and which config its results are of."""

import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hdlss.errors import InputError
from hdlss.storage.atomic import write_atomically

MARKER, FORMAT = ".hdlss", 1
CONFIG = "config.yaml"
HEADER = (
    "# Settings on top of the workflow's defaults. After a change: hdlss rerun <this directory>\n"
)


def is_run_directory(directory: Path) -> bool:
    return (directory / MARKER).exists()


def check_directory_available(directory: Path) -> None:
    """Raise `InputError` if `directory` is neither absent, empty nor a run directory."""
    is_occupied = directory.exists() and (not directory.is_dir() or any(directory.iterdir()))
    if is_occupied and not is_run_directory(directory):
        raise InputError(f"{directory} exists and hdlss did not make it; choose another --out")


def create_run_directory(directory: Path) -> None:
    """Create and mark `directory`, unless it is a run directory already."""
    check_directory_available(directory)
    if not is_run_directory(directory):
        directory.mkdir(parents=True, exist_ok=True)
        _write_text(directory / MARKER, json.dumps({"format": FORMAT}))


def find_run_root(directory: Path) -> Path:
    """Return `directory`, or its parent: each of several labels has a subdirectory of the run."""
    return directory if is_run_directory(directory) else directory.absolute().parent


def read_config(directory: Path) -> dict[str, Any]:
    return _parse_config((directory / CONFIG).read_bytes(), directory)


def write_config(directory: Path, config: dict[str, Any]) -> None:
    """Write the run's config. A different one may have been edited, so it is renamed and kept."""
    import yaml

    path = directory / CONFIG
    text = HEADER + yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
    if path.exists() and path.read_bytes() != text.encode():
        if not read_published_config(directory):  # release 0.1.0 did not record it
            mark_published(directory)
        backup = path.with_name(f"config.{path.stat().st_mtime_ns}.yaml")
        print(f"The earlier settings are kept as {path.replace(backup)}", file=sys.stderr)
    _write_text(path, text)


def mark_published(directory: Path, inputs: Iterable[Path] = ()) -> None:
    """Record that any results in `directory` are now those of its config and these `inputs`."""
    config = (directory / CONFIG).read_text("utf-8", errors="replace")
    mtimes = {str(path): path.stat().st_mtime_ns for path in inputs if path.is_file()}
    record = {"format": FORMAT, "config": config, "inputs": mtimes}
    _write_text(directory / MARKER, json.dumps(record))


def read_published_config(directory: Path) -> str | None:
    """Return the text of the config that the results belong to, if that is recorded."""
    return _read_marker(directory).get("config")


def find_changed_inputs(directory: Path) -> list[str]:
    """Return the input files modified since the run. Hashing would slow down every prediction."""
    mtimes = _read_marker(find_run_root(directory)).get("inputs", {})
    existing = (name for name in mtimes if os.path.isfile(name))  # noqa: PTH113
    return [name for name in existing if Path(name).stat().st_mtime_ns != mtimes[name]]


def has_config_changed(directory: Path) -> bool:
    """Return whether the config's settings differ from those that the results were made with."""
    published, path = read_published_config(directory), directory / CONFIG
    if published is None or not path.exists() or published.encode() == path.read_bytes():
        return False
    try:
        return _parse_config(published.encode(), directory) != read_config(directory)
    except InputError:
        return True


def check_results_current(directory: Path) -> None:
    """Raise `InputError` if the run's config was changed and not rerun."""
    if has_config_changed(root := find_run_root(directory)):
        raise InputError(
            f"{root / CONFIG} has changed since the results in that directory were made; bring "
            f"them up to date with `hdlss rerun {root}`"
        )


def _read_marker(directory: Path) -> dict[str, Any]:
    return json.loads((directory / MARKER).read_text()) if is_run_directory(directory) else {}


def _parse_config(text: bytes, directory: Path) -> dict[str, Any]:
    import yaml

    try:
        config = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"{directory / CONFIG}: {' '.join(str(error).split())}") from None
    if not isinstance(config, dict):
        raise InputError(f"{directory / CONFIG} holds no settings")
    return config


def _write_text(path: Path, text: str) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, "utf-8")
