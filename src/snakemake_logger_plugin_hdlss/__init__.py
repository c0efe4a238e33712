"""Snakemake's `--logger hdlss`: a progress display in place of the list of every job's files.

The log file keeps everything. A dry run, `--verbose` and `--quiet` print as they do without it.
"""

import logging
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

MAX_LINE_COUNT = 20  # in redirected output; a terminal has one line that is rewritten
# Typical durations relative to the other rules' jobs, so that the percentage follows the time.
RULE_COSTS = {
    "all": 0.01,
    "study": 0.01,
    "aggregate": 4,
    "demonstrate": 4,
    "evaluate_together": 3,
    "figures": 12,
    "hold_out_batches": 4,
    "hold_out_cohort": 3,
    "publish": 3,
    "report": 4,
}


class Progress:
    """The finished fraction of a run. It never decreases, although checkpoints add jobs."""

    def __init__(self, job_counts: dict[str, int]) -> None:
        self.pending = Counter(job_counts)
        self.total_count = self.pending.pop("total", self.pending.total())
        self.finished_count, self.fraction = 0, 0.0

    def finish_job(self, rule: str) -> None:
        """Advance by the job's share of the cost that remains."""
        self.pending -= Counter([rule])
        self.finished_count += 1
        unlisted_count = max(0, self.total_count - self.finished_count - self.pending.total())
        remaining = unlisted_count + sum(_get_cost(name) * n for name, n in self.pending.items())
        self.fraction += (1 - self.fraction) * _get_cost(rule) / (_get_cost(rule) + remaining)


class LogHandler(LogHandlerBase):
    writes_to_stream, writes_to_file = True, False
    has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        settings = self.common_settings
        self.stream = sys.stdout if settings.stdout else sys.stderr
        self.is_enabled = not (settings.dryrun or settings.verbose or settings.quiet)
        self.start_time, self.line_count = time.monotonic(), -1
        self.is_started = self.is_remote = self.has_failed = False
        self.deferred: list[str] = []  # printed if no run starts, as with --lint
        self.progress = Progress({})
        self.jobs: dict[int, dict[str, Any]] = {}
        self.last_job: dict[str, Any] = {}

    def emit(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        event = fields.get("event")
        self.is_started |= event == LogEvent.WORKFLOW_STARTED
        self.has_failed |= record.levelno >= logging.ERROR
        if not self.is_enabled:
            self._print(self.format(record))
        elif not self.is_started and record.levelno <= logging.INFO:
            self.deferred.append(self.format(record))
        elif event == LogEvent.RUN_INFO:
            self.progress = Progress(fields["stats"])
        elif event == LogEvent.RESOURCES_INFO:
            self.is_remote |= "nodes" in fields
        elif event == LogEvent.JOB_INFO:
            self.jobs[fields["jobid"]] = fields
        elif event == LogEvent.JOB_FINISHED:
            self.last_job = self.jobs.get(fields["job_id"], {"rule_name": "", "wildcards": {}})
            self.progress.finish_job(self.last_job["rule_name"])
        elif event == LogEvent.PROGRESS:
            self.progress.total_count = fields["total"]
            self._print_progress(fields["done"], fields["total"])
        elif event in (LogEvent.JOB_ERROR, LogEvent.GROUP_ERROR):
            for job in fields.get("job_error_info", [fields]):
                self._print_failure(job)
        elif _is_for_user(record):
            self._print(self.format(record))

    def close(self) -> None:
        if self.is_enabled and not self.is_started:
            self._print("\n".join(self.deferred))
        elif self.is_enabled and not (self.progress.total_count or self.has_failed):
            self._print("Nothing to be done: all results are up to date.")
        self.is_enabled = False  # `logging` closes handlers again at exit
        super().close()

    def _print_progress(self, done: int, total: int) -> None:
        percent = 100 if done == total else min(99, int(100 * self.progress.fraction))
        minutes, seconds = divmod(round(time.monotonic() - self.start_time), 60)
        line = f"{minutes}:{seconds:02} {percent:3}%  job {done} of {total}"
        if done < total:
            line += f": {_describe_job(self.last_job)}"
        if self.stream.isatty():
            self._print(line, end="\n" if done == total else "\r")
        elif (line_count := MAX_LINE_COUNT * percent // 100) > self.line_count:
            self.line_count = line_count
            self._print(line)

    def _print_failure(self, job: dict[str, Any]) -> None:
        """Name the failed job. A local job has printed its cause; a remote one has logged it."""
        message = f"hdlss: rule {job['rule_name']} failed"
        for log in job["log"][:1]:
            message += f" (log: {Path(log).absolute()})"
            with suppress(OSError, IndexError):
                if (line := Path(log).read_text().splitlines()[-1]).startswith("hdlss:"):
                    message = line if self.is_remote else ""
        self._print(message)

    def _print(self, text: str | None, end: str = "\n") -> None:
        if text and text != "None":
            erase_line = "\033[K" if self.stream.isatty() else ""
            print(f"{erase_line}{text}", end=end, file=self.stream, flush=True)


def _is_for_user(record: logging.LogRecord) -> bool:
    """Pass warnings and errors, except the exit status of a script that has named its failure."""
    fields = vars(record)
    if fields.get("exception") == "RuleException" and "CalledProcessError" in record.getMessage():
        return False
    return record.levelno > logging.INFO or fields.get("event") == LogEvent.SHELLCMD


def _get_cost(rule: str) -> float:
    return RULE_COSTS.get("publish" if rule.startswith("publish_") else rule, 1)


def _describe_job(job: dict[str, Any]) -> str:
    """Return a description such as ``evaluate dwd (gaussian)``."""
    wildcards = dict(job["wildcards"].items())
    words = (
        wildcards.get("stage", job["rule_name"]),
        wildcards.get("method"),
        wildcards.get("scatteritem"),
    )
    action = " ".join(filter(None, words))
    keyed_name = wildcards.get("experiment") or wildcards.get("dataset")
    return f"{action} ({keyed_name.rpartition('-')[0] or keyed_name})" if keyed_name else action
