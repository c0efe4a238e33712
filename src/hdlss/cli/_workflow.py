"""Running the bundled workflow in a run directory, in this process."""

import argparse
import io
import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from hdlss.errors import InputError
from hdlss.storage import run_directory
from hdlss.utils.paths import BUNDLE_DIRECTORY

if TYPE_CHECKING:
    from hdlss.jobs.plan import Plan

LOG = "snakemake.log"
# With any of these attributes of its parsed arguments, Snakemake runs no job and keeps all results.
READ_ONLY_MODES = [
    *("dryrun", "lint", "print_compilation", "summary", "detailed_summary", "containerize"),
    *("dag", "rulegraph", "filegraph", "d3dag", "archive", "generate_unit_tests", "unlock"),
    *("list_rules", "list_target_rules", "list_conda_envs", "list_untracked", "list_changes"),
    *("list_input_changes", "list_params_changes"),
]


def add_workflow_options(parser: argparse.ArgumentParser, has_out: bool = True) -> None:
    """Add --cores and, with `has_out`, --out; and accept Snakemake's options after --."""
    group = parser.add_argument_group("running")
    if has_out:
        group.add_argument(
            "--out", type=Path, required=True, metavar="DIR", help="the directory for the results"
        )
    group.add_argument(
        "--cores", type=_parse_core_count, metavar="N", help="how many cores to use; default: all"
    )
    parser.epilog = "Options after -- go to Snakemake, such as: -- --profile profiles/slurm"
    parser.set_defaults(snakemake=[])


def run_workflow(
    args: argparse.Namespace,
    directory: Path,
    config: dict[str, Any] | None = None,
    prepare: Callable[[Plan], None] | None = None,
) -> tuple[int, Plan | None]:
    """Run `config`, or the one in `directory`. Return the exit status, and the plan if it ran.

    `args` has the options of `add_workflow_options`. `prepare` may reject the plan, before the
    directory or its config is written.
    """
    run_directory.check_directory_available(directory)
    with _end_run_on_exit():
        with _defer_interrupt():  # so that results of changed inputs never pass for current
            from hdlss.jobs.lifecycle import load_plan, lock_directory

            is_read_only = bool(args.snakemake) and _is_read_only(args)
            if not is_read_only and run_directory.is_run_directory(directory):
                lock_directory(directory)
                _archive_outdated_results(directory)
        if is_read_only:
            return _inspect_workflow(args, directory, config), None
        plan = load_plan(config or run_directory.read_config(directory), directory)
        if prepare:
            prepare(plan)
        run_directory.create_run_directory(directory)
        lock_directory(directory)
        if config:
            run_directory.write_config(directory, config)
            _archive_outdated_results(directory)
        run_directory.mark_published(directory, plan.input_files.paths)
        return _run_with_log(args, directory), plan


def _archive_outdated_results(directory: Path) -> None:
    """Archive the results that the directory's config and input files would not give."""
    from hdlss.jobs.lifecycle import load_plan
    from hdlss.jobs.outdated import archive_edited_files, archive_outdated_results

    try:
        plan = load_plan(run_directory.read_config(directory), directory)
    except InputError, FileNotFoundError:  # reported later, unless the command replaces the config
        if run_directory.has_config_changed(directory):
            archive_outdated_results(directory, None)
    else:
        archive_outdated_results(directory, plan)
        archive_edited_files(plan)


def _run_with_log(args: argparse.Namespace, directory: Path) -> int:
    """Run Snakemake, and copy its log to the top of `directory`."""
    log_directory = directory / ".snakemake" / "log"
    earlier_logs = set(log_directory.glob("*.log"))
    status = _run_snakemake(args, directory, directory / run_directory.CONFIG)
    for log in sorted(set(log_directory.glob("*.log")) - earlier_logs)[:1]:
        with suppress(OSError):  # a full disk has been reported
            shutil.copy(log, directory / LOG)
    if status:
        message = f"the run failed; finished work is kept. See {directory.absolute() / LOG}"
        print(f"hdlss: {message}", file=sys.stderr)
    return status


def _inspect_workflow(args: argparse.Namespace, directory: Path, config: Any) -> int:
    """Run a read-only mode of Snakemake, without creating `directory` or replacing its config."""
    with TemporaryDirectory() as name:
        temporary_directory = Path(name)
        if config:
            run_directory.write_config(temporary_directory, config)
        config_file = (temporary_directory if config else directory) / run_directory.CONFIG
        exists = run_directory.is_run_directory(directory)
        return _run_snakemake(args, directory if exists else temporary_directory, config_file)


def _is_read_only(args: argparse.Namespace) -> bool:
    _, parsed = _parse_snakemake_arguments(args)
    is_report = (parsed.report or parsed.reporter) and not parsed.report_after_run
    return bool(is_report or any(getattr(parsed, mode) for mode in READ_ONLY_MODES))


def _run_snakemake(args: argparse.Namespace, directory: Path, config_file: Path) -> int:
    paths = "--configfile", config_file.absolute(), "--directory", directory.absolute()
    parser, parsed = _parse_snakemake_arguments(args, *paths)
    from snakemake.cli import args_to_api

    if parsed.cores is None and parsed.jobs is None:  # not even from a profile
        parsed.cores = os.process_cpu_count()
    sigterm_handler = signal.getsignal(signal.SIGTERM)
    try:
        with chdir(Path.cwd()):
            return 0 if args_to_api(parsed, parser) else 1
    finally:
        with suppress(ValueError):  # only the main thread has handlers
            signal.signal(signal.SIGTERM, sigterm_handler)
        for thread in threading.enumerate():  # the scheduler's timer would delay the exit
            if isinstance(thread, threading.Timer):
                thread.cancel()


def _parse_snakemake_arguments(args: argparse.Namespace, *extra: object) -> tuple[Any, Any]:
    """Return Snakemake's parser and its result, which includes the settings of any profiles."""
    with redirect_stdout(sys.__stdout__):  # jobs inherit the stdout of this import's time
        import_module("snakemake.shell")
    from snakemake.cli import parse_args

    workflow = BUNDLE_DIRECTORY / "workflow"
    arguments = [
        *(("--cores", args.cores) if args.cores else ()),
        *extra,
        *("--workflow-profile", workflow / "profiles" / "default"),
        *("--snakefile", workflow / "Snakefile"),
        *map(_resolve_bundled_profile, args.snakemake),
    ]
    try:
        with redirect_stderr(messages := io.StringIO()):  # it announces the profiles
            return parse_args(list(map(str, arguments)))
    except SystemExit:
        print(messages.getvalue().rstrip().rpartition("\n")[2], file=sys.stderr)
        raise


def _resolve_bundled_profile(argument: str) -> str:
    """Resolve `profiles/slurm` to the bundled profile, unless the user has one at that path."""
    flag, equals, path = argument.rpartition("=")
    is_bundled = path.startswith("profiles/") and (BUNDLE_DIRECTORY / path).is_dir()
    if is_bundled and not Path(path).exists():
        return f"{flag}{equals}{BUNDLE_DIRECTORY / path}"
    return argument


@contextmanager
def _end_run_on_exit() -> Iterator[None]:
    try:
        yield
    finally:
        from hdlss.jobs.lifecycle import end_run

        end_run()


@contextmanager
def _defer_interrupt() -> Iterator[None]:
    """Deliver a Ctrl-C only after the block."""
    earlier_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier_mask)


def _parse_core_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
