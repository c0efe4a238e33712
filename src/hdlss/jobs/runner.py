"""The context of every workflow script: named arguments, a log, and atomic outputs."""

import errno
import gc
import json
import os
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from hdlss.analysis.options import Options
from hdlss.data.hashes import compute_sha256
from hdlss.errors import ConvergenceWarning, InputError
from hdlss.storage.atomic import write_atomically
from hdlss.validation.pipeline import PipelineSpec

PLAN_VARIABLE = "HDLSS_PLAN"  # the environment variable with the path of the current run's plan
GC_THRESHOLD = 200_000  # allocations between two garbage collections, which find little here


class Job:
    """A rule's named inputs, parameters and outputs, from the `snakemake` object of its script.

    `output` has temporary paths, which become the rule's outputs if the job succeeds.
    """

    def __init__(self, snakemake: Any, writers: ExitStack) -> None:
        self._writers = writers
        self.temporary_paths: dict[Path, Path] = {}
        self.threads: int = snakemake.threads
        self.params: dict[str, Any] = dict(snakemake.params.items())
        self.input: dict[str, Any] = {
            name: Path(value) if isinstance(value, str) else list(map(Path, value))
            for name, value in snakemake.input.items()
        }
        self.output = {
            name: self.add_output(Path(path))
            for name, path in snakemake.output.items()
            if name != "marker"
        }

    @property
    def options(self) -> Options:
        return Options(**self.params["options"])

    @property
    def pipelines(self) -> list[PipelineSpec]:
        return [PipelineSpec(**pipeline) for pipeline in self.params["pipelines"]]

    def add_output(self, path: Path) -> Path:
        """Return the temporary path that becomes `path` if the job succeeds."""
        if path not in self.temporary_paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            self.temporary_paths[path] = self._writers.enter_context(_write_output(path))
        return self.temporary_paths[path]


@contextmanager
def run_job(snakemake: Any) -> Iterator[Job]:
    """Run a script's body as a job. A failure ends the process with a one-line message.

    An output named `marker` has the job's key as its suffix, and replaces the markers of other
    keys. It records the parameters and hashes of outputs whose own names are fixed.
    """
    gc.freeze()  # the imported modules need not be traversed again
    gc.set_threshold(GC_THRESHOLD)
    sys.path.append(".")  # a user's classifier may be a module in the working directory
    warnings.simplefilter("error", ConvergenceWarning)
    log = Path(snakemake.log[0])
    try:
        log.write_text(f"params: {json.dumps(dict(snakemake.params.items()), indent=1)}\n")
        with ExitStack() as writers:
            if marker := snakemake.output.get("marker"):  # entered first, so renamed last
                temporary_marker = writers.enter_context(write_atomically(Path(marker)))
            yield (job := Job(snakemake, writers))
            if marker:
                check_run_current()
                temporary_marker.write_text(json.dumps(job.params | {"sha256": _hash_outputs(job)}))
                for other in Path(marker).parent.glob(f"{Path(marker).stem}.*"):
                    other.unlink()
        gc.freeze()  # which shortens the interpreter's shutdown
    except Exception as error:
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        message = f"hdlss: {' '.join(str(cause).split())} (log: {log.absolute()})"
        with suppress(OSError), log.open("a") as stream:
            print(traceback.format_exc(), message, sep="", file=stream)
        sys.exit(message)


def check_run_current() -> None:
    """Raise `InputError` if this job has outlived its run, and a later run has started."""
    if (path := os.getenv(PLAN_VARIABLE)) and not Path(path).exists():
        raise InputError("the run that started this job has ended; the job's output is discarded")


@contextmanager
def _write_output(path: Path) -> Iterator[Path]:
    """Write `path` atomically, but keep a directory that another copy of the job has finished."""
    is_written = False
    try:
        with write_atomically(path) as temporary_path:
            yield temporary_path
            is_written = True
    except OSError as error:
        if not (is_written and error.errno in (errno.ENOTEMPTY, errno.EEXIST)):
            raise


def _hash_outputs(job: Job) -> dict[str, str]:
    """Return the hash of each file that `job` has written, by its final path."""
    return {
        str(path / file.relative_to(temporary_path)): compute_sha256(file)
        for path, temporary_path in job.temporary_paths.items()
        for file in (temporary_path, *temporary_path.rglob("*"))
        if file.is_file()
    }
