"""What earlier runs left behind: results to archive, and working files to remove."""

import json
import re
import shutil
import sys
from pathlib import Path

from hdlss.analysis.files import ARCHIVE_DIRECTORY, archive_files, find_result_files
from hdlss.data.hashes import compute_sha256
from hdlss.jobs.keys import KEY_LENGTH
from hdlss.jobs.plan import Plan
from hdlss.storage.atomic import TEMPORARY_PREFIX
from hdlss.storage.run_directory import CONFIG, is_run_directory, read_published_config

KEYED_DIRECTORIES = ["data/parquet", "results/work", "results/logs"]
STUDY_FILES = ["*.tsv", "*.parquet", "*.html", "figures/[!.]*"]  # in results/


def archive_outdated_results(root: Path, plan: Plan | None) -> None:
    """Move to ``earlier/`` the results of analyses that `plan` would not give as they are.

    This precedes all jobs, so an interrupted run leaves no result that passes for current. Without
    a plan, none is current. Experiments that the plan does not run are left alone.
    """
    root, analyses = root.resolve(), plan.publications if plan else []
    directories = {(root / each.directory).resolve() for each in analyses}
    current = {
        (root / each.directory).resolve() for each in analyses if (root / each.marker).exists()
    }
    if plan and plan.benchmark and (root / plan.benchmark.marker).exists():
        current.add(root)
    else:
        for marker in root.glob("results/work/benchmark.*"):
            marker.unlink()
            directories.add(root)
    if is_run_directory(root):
        directories.add(root)
    for marker in root.glob("results/work/analysis-*.*"):
        params = json.loads(marker.read_text())
        if "folder" in params and (
            not plan or params["options"]["experiment"] in plan.config["run"]
        ):
            directories.add(directory := (root / params["folder"]).resolve())
            if directory not in current:
                marker.unlink()
    for directory in sorted(directories - current):
        if archive := archive_files(directory, find_result_files(directory)):
            if config := read_published_config(root):
                (archive / CONFIG).write_text(config, "utf-8")
            print(f"hdlss: the earlier results are kept in {archive}", file=sys.stderr)


def archive_edited_files(plan: Plan) -> None:
    """Copy to ``earlier/`` each result that is not as a job wrote it, before a job replaces it."""
    root = plan.directory
    written = {
        ((root / path).resolve(), sha256)
        for marker in root.glob("results/work/[!.]*.*")
        for path, sha256 in json.loads(marker.read_text()).get("sha256", {}).items()
    }
    results = root / "results"
    files = {results: [path for pattern in STUDY_FILES for path in results.glob(pattern)]}
    if plan.benchmark:
        files[root] = find_result_files(root)
    for analysis in plan.publications:
        directory = root / analysis.directory
        files[directory] = find_result_files(directory)
    for directory, paths in files.items():
        edited = [path for path in paths if not _is_preserved(path, directory, written)]
        if archive := archive_files(directory, edited, copy=True):
            print(f"hdlss: copies of the edited results are kept in {archive}", file=sys.stderr)


def remove_outdated_work(plan: Plan) -> None:
    """Remove the working files of the plan's experiments under other keys, and abandoned ones."""
    root, current = plan.directory, {*plan.experiments, *plan.datasets}
    names = {keyed_name.rpartition("-")[0] for keyed_name in current}
    for path in (path for each in KEYED_DIRECTORIES for path in (root / each).glob("*-*")):
        name, _, key = path.name.rpartition("-")
        is_keyed = re.fullmatch(f"[0-9a-f]{{{KEY_LENGTH}}}", key)
        if name in names and is_keyed and path.name not in current:
            shutil.rmtree(path)
    for keyed_name, analysis in plan.analyses.items():
        for path in (root / "results" / "work" / keyed_name / "analysis").glob("[!.]*-*"):
            if path.stem.rpartition("-")[2] not in analysis.stage_keys.values():
                path.unlink()
    for directory in ("data/parquet", "results"):
        for path in list((root / directory).rglob(f"{TEMPORARY_PREFIX}*")):
            shutil.rmtree(path, ignore_errors=True)


def _is_preserved(path: Path, directory: Path, written: set[tuple[Path, str]]) -> bool:
    """Return whether a job wrote the file at `path`, or the archive has a copy of it."""
    if not path.is_file():
        return False
    sha256, relative_path = compute_sha256(path), path.relative_to(directory)
    copies = (archive / relative_path for archive in (directory / ARCHIVE_DIRECTORY).glob("*"))
    return (path.resolve(), sha256) in written or any(
        copy.is_file() and compute_sha256(copy) == sha256 for copy in copies
    )
