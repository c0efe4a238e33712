"""The start and end of a run: its one plan, its lock, and the handover to jobs on other hosts."""

import atexit
import json
import os
import pickle
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from uuid import uuid4

from hdlss.config.experiments import apply_defaults
from hdlss.config.schema import Config
from hdlss.errors import InputError
from hdlss.jobs.locking import STATE_DIRECTORY, acquire_lock
from hdlss.jobs.outdated import archive_edited_files, archive_outdated_results
from hdlss.jobs.plan import Plan
from hdlss.jobs.runner import PLAN_VARIABLE, check_run_current
from hdlss.utils.paths import BUNDLE_DIRECTORY

DISK_PROBE_BYTES = 1 << 16
NO_KEY = "0"  # of a marker that never counts as current

# A command and the Snakefile that it runs share a process, and so share these.
_plans: dict[str, Plan] = {}
_locked_directories: set[Path] = set()
_resources = ExitStack()


def load_plan(
    config: Config,
    directory: Path = Path(),
    workflow_directory: Path = BUNDLE_DIRECTORY / "workflow",
    *,
    is_standalone: bool = True,
) -> Plan:
    """Return the plan of `config` in `directory`, which is built once per run.

    A cluster job parses the Snakefile again. It loads the plan that `start_run` saved, and so
    needs none of the files that the keys were computed from.
    """
    if is_standalone and (path := os.getenv(PLAN_VARIABLE)):
        check_run_current()
        return pickle.loads(Path(path).read_bytes())
    arguments = apply_defaults(config), directory.resolve(), workflow_directory.resolve()
    cache_key = json.dumps([arguments, is_standalone], default=str, sort_keys=True)
    if cache_key not in _plans:
        _plans[cache_key] = Plan(*arguments, hashes_inputs=is_standalone)
    return _plans[cache_key]


def lock_directory(directory: Path) -> None:
    """Hold `directory` until `end_run`, unless this process already does."""
    if not is_directory_locked(directory):
        _resources.enter_context(acquire_lock(directory))
        _locked_directories.add(directory.resolve())


def is_directory_locked(directory: Path) -> bool:
    """Return whether this process holds `directory`."""
    return directory.resolve() in _locked_directories


def start_run(plan: Plan) -> None:
    """Lock the directory, archive what jobs would overwrite, and hand `plan` to the jobs.

    Deleting earlier plans stops the jobs that have outlived a killed run.
    """
    _check_writable(plan.directory)
    lock_directory(plan.directory)
    archive_outdated_results(plan.directory, plan)
    archive_edited_files(plan)
    for earlier_plan in (plan.directory / STATE_DIRECTORY).glob("*.plan"):
        earlier_plan.unlink()
    path = plan.directory / STATE_DIRECTORY / f"{uuid4().hex}.plan"
    path.write_bytes(pickle.dumps(plan))
    os.environ[PLAN_VARIABLE] = str(path)


def update_trigger(marker: Path) -> str:
    """Return a file that is newer than every result if `marker` is missing, and else older.

    As an input, it makes Snakemake rerun a rule whose key has changed, although the only output
    that was asked for exists. Snakemake compares no params while one output is new.
    """
    trigger = STATE_DIRECTORY / f"{marker.stem}.trigger"
    if os.getenv(PLAN_VARIABLE):  # a cluster job, which only parses the rule
        return str(trigger)
    try:
        trigger.parent.mkdir(parents=True, exist_ok=True)
        trigger.write_text(uuid4().hex)  # Snakemake ignores a newer file with the same checksum
        if marker.exists() and marker.suffix != f".{NO_KEY}":
            os.utime(trigger, (1, 1))
    except OSError as error:
        raise InputError(f"cannot write {trigger}: {error.strerror}") from None
    return str(trigger)


@atexit.register
def end_run() -> None:
    """Release the locks, and forget the plans."""
    os.environ.pop(PLAN_VARIABLE, None)
    _plans.clear()
    _locked_directories.clear()
    _resources.close()


def _check_writable(directory: Path) -> None:
    """Name a full or read-only disk, on which Snakemake itself would end in a traceback."""
    results = directory / "results"
    try:
        with TemporaryFile(dir=results if results.is_dir() else directory) as probe:
            probe.write(bytes(DISK_PROBE_BYTES))
    except OSError as error:
        raise InputError(f"cannot write in {results}: {error.strerror}") from None
