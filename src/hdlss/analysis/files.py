"""The files that hold an analysis's results, and the archive that keeps earlier ones."""

from collections.abc import Collection, Iterable
from datetime import datetime
from itertools import count
from pathlib import Path

from hdlss.analysis.options import Options

# Each table and figure, with the options, sheet roles or tasks of which one must be given for it to
# be an output of the workflow's rule. One without any is always written.
TABLES: dict[str, tuple[str, ...]] = {
    "summary": (),
    "predictions": (),
    "genes": (),
    "panel": ("panel",),
    "panel_curve": ("panel",),
    "cohorts": ("cohort",),
    "diagnostics": ("regression", "survival"),
    "hazard_ratios": ("survival",),
    "risk_groups": ("survival",),
    "calibration": ("classification", "regression", "survival"),
    "decision_curve": ("classification", "survival"),
    "learning_curve": ("learning_curve",),
    "signatures": ("signature",),
    "subgroups": ("subgroups", "batch"),
    "gene_sets": ("gene_sets",),
}
FIGURES: dict[str, tuple[str, ...]] = {
    "principal_components": (),
    "scores": (),
    "roc": ("classification",),
    "calibration": (),
    "permutation_test": (),
    "heat_map": (),
    "gene_values": (),
    "methods": (),
    "technical": (),
    "residuals": ("regression",),
    "kaplan_meier": ("survival",),
    "proportional_hazards": ("survival",),
    "decision_curve": TABLES["decision_curve"],
    "learning_curve": TABLES["learning_curve"],
    "signatures": TABLES["signatures"],
    "subgroups": TABLES["subgroups"],
    "panel_curve": ("panel",),
    "cohorts": ("cohort",),
    "covariates": ("covariates",),
}
FILES = {
    "model": "model.npz",
    "verdict": "verdict.txt",
    "verdict_json": "verdict.json",
    "page": "report.html",
}
FIGURE_DIRECTORY, FIGURE_FORMATS = "figures", ("pdf", "svg")
ARCHIVE_DIRECTORY = "earlier"
BENCHMARK_FILES = {
    **{name: f"{name}.tsv" for name in ("benchmark", "benchmark_ranks", "benchmark_tests")},
    **{kind: f"{FIGURE_DIRECTORY}/critical_difference.{kind}" for kind in FIGURE_FORMATS},
    "page": FILES["page"],
}


def list_result_files(options: Options, roles: Collection[str]) -> dict[str, str]:
    """Return the relative path of each file that an analysis writes, under a unique name."""
    tables = [name for name, requires in TABLES.items() if options.is_enabled(requires, roles)]
    figures = [name for name, requires in FIGURES.items() if options.is_enabled(requires, roles)]
    return _build_paths(tables, figures)


def find_result_files(directory: Path) -> list[Path]:
    """Return the files in `directory` that any analysis or benchmark could have written."""
    names = {*_build_paths(TABLES, FIGURES).values(), *BENCHMARK_FILES.values()}
    paths = (directory / name for name in sorted(names))
    return [path for path in paths if path.exists()]


def archive_files(directory: Path, paths: Iterable[Path], *, copy: bool = False) -> Path | None:
    """Move or copy `paths` to a new subdirectory of ``directory/earlier``, and return that."""
    if not (paths := sorted(set(paths))):
        return None
    timestamp = f"{datetime.fromtimestamp(paths[0].stat().st_mtime):%Y-%m-%d_%H.%M.%S}"
    names = (f"{timestamp}_{number}" if number > 1 else timestamp for number in count(1))
    candidates = (directory / ARCHIVE_DIRECTORY / name for name in names)
    archive = next(path for path in candidates if not path.exists())
    for path in paths:
        (target := archive / path.relative_to(directory)).parent.mkdir(parents=True, exist_ok=True)
        if copy:
            path.copy(target, preserve_metadata=True)
        else:
            path.rename(target)
    return archive


def _build_paths(tables: Iterable[str], figures: Iterable[str]) -> dict[str, str]:
    paths = {name: f"{name}.tsv" for name in tables} | FILES
    return paths | {
        f"{name}_{extension}": f"{FIGURE_DIRECTORY}/{name}.{extension}"
        for name in figures
        for extension in FIGURE_FORMATS
    }
