"""Sizes and formats

Wall time and peak memory of whole commands with their defaults, beside those of the previous
release where git has it. Apart from SRBCT the data are simulated read counts.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from benchmarks.data import GENES, simulate_counts
from benchmarks.processes import Usage, extract_previous_release, measure_command
from benchmarks.table import Row, build_cost_row, build_speedup_row, build_usage_row
from benchmarks.timing import Result
from hdlss.config.experiments import SHIPPED_DATASETS

DEFAULT_SIZES = [78, 141]
RUNS = [  # class sizes, genes, and the target beside the previous release
    (DEFAULT_SIZES, GENES, 1),
    ([22] * 10, GENES, None),
    ([100, 100], 200_000, 1),
    ([1000, 1000], 20_000, 1),
    ([2500, 2500], 50, None),
]
LARGE_VALUE_COUNT, MAX_BYTES_PER_VALUE = 4e7, 16  # larger matrices have a memory target
WRITERS = {
    "csv": pd.DataFrame.to_csv,
    "csv.gz": pd.DataFrame.to_csv,
    "parquet": pd.DataFrame.to_parquet,
    "xlsx": pd.DataFrame.to_excel,
}


def iter_rows() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        root = Path(name)
        previous = extract_previous_release(root / "release")
        srbct = (
            SHIPPED_DATASETS["srbct"] / "data.csv.gz",
            "--samples",
            SHIPPED_DATASETS["srbct"] / "labels.csv",
        )
        yield from _compare_releases("SRBCT", srbct, 83 * 2308, previous, 1)
        for sizes, genes, target in RUNS:
            description = f"{sum(sizes):,} x {genes:,}, {len(sizes)} classes"
            inputs = _write_inputs(sizes, genes, root, "csv")
            yield from _compare_releases(description, inputs, sum(sizes) * genes, previous, target)
        for suffix in WRITERS:
            used = measure_command(
                "hdlss", "inspect", *_write_inputs(DEFAULT_SIZES, GENES, root, suffix)
            )
            yield build_usage_row(
                f"`hdlss inspect`, {sum(DEFAULT_SIZES)} x {GENES:,}, {suffix}", used
            )

        measure_command(
            "hdlss", "run", *_write_inputs(DEFAULT_SIZES, GENES, root, "csv"), "--out", root / "run"
        )
        matrix, *sheet = _write_inputs([250, 250], GENES, root, "csv")
        reading = min(measure_command("hdlss", "inspect", matrix, *sheet).wall for _ in range(3))
        adapting = "predict", root / "run", matrix, "--adapt", "cohort"
        adapted = Result(min(measure_command("hdlss", *adapting).wall for _ in range(3)))
        work = f"`hdlss predict --adapt cohort`, 500 x {GENES:,}"
        yield build_cost_row(work, adapted, "`hdlss inspect`", Result(reading), maximum=2)


def _compare_releases(
    description: str, inputs: Any, values: int, previous: Path | None, target: float | None
) -> Iterator[Row]:
    ours, work = _measure_run(inputs, values), f"`hdlss run`, {description}"
    max_gigabytes = (
        MAX_BYTES_PER_VALUE * values / 1e9 if values >= LARGE_VALUE_COUNT else float("inf")
    )
    yield build_usage_row(work, ours, gigabytes=max_gigabytes)
    if previous:
        theirs = _measure_run(inputs, values, previous)
        before = Result(
            theirs.wall, note=f"{theirs.cpu:.0f} CPU s, {theirs.peak_bytes / 1e9:.2f} GB"
        )
        yield build_speedup_row(
            work, Result(ours.wall, note=f"{ours.cpu:.0f} CPU s"), "0.2.0", before, target
        )


def _measure_run(inputs: Any, values: int, checkout: Path | None = None) -> Usage:
    """Measure a run on two cores. A small one runs twice, as the first may compile bytecode."""
    runs = []
    for _ in range(1 if values >= LARGE_VALUE_COUNT else 2):
        with TemporaryDirectory() as out:
            arguments = "run", *inputs, "--out", out, "--cores", 2
            runs.append(measure_command("hdlss", *arguments, checkout=checkout))
    return min(runs)


def _write_inputs(
    sizes: list[int], genes: int, directory: Path, suffix: str
) -> tuple[Path, str, Path]:
    """Write a genes x samples matrix and its sheet, and return them as command arguments."""
    problem = simulate_counts(sizes, genes)
    samples = pd.Index([f"sample_{i}" for i in range(len(problem.y))], name="sample")
    ids = pd.Index([f"gene_{j}" for j in range(genes)], name="gene")
    matrix, sheet = directory / f"counts.{suffix}", directory / "sheet.csv"
    WRITERS[suffix](pd.DataFrame(problem.X.T, ids, samples), matrix)
    pd.DataFrame({"class": [f"type_{k}" for k in problem.y]}, samples).to_csv(sheet)
    return matrix, "--samples", sheet
