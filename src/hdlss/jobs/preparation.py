"""The outputs of `filter_classes` and `make_folds`, which `hdlss run` computes before any job.

Bad input is thus refused before a directory exists, and the matrix needs no copy as Parquet.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby

from hdlss.analysis.setup import build_dataset, build_plan
from hdlss.analysis.supplements.options import check_supplement_options
from hdlss.data.ingestion import read_verified_dataset
from hdlss.data.multiple_labels import select_label
from hdlss.errors import InputError
from hdlss.jobs.experiments import PlannedExperiment
from hdlss.jobs.plan import Plan
from hdlss.storage.atomic import write_atomically
from hdlss.storage.run_directory import create_run_directory
from hdlss.utils.scales import SCALES
from hdlss.utils.text_format import format_count, quote_text
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.plan import CrossValidationPlan


def prepare_analyses(plan: Plan) -> None:
    """Save the data set and the folds of each analysis that lacks them, and describe them all."""
    experiments = plan.requested
    directories = [plan.directory / "results" / "work" / each.keyed_name for each in experiments]
    paths = [(directory / "cohort", directory / "folds.npz") for directory in directories]
    if all(path.exists() for pair in paths for path in pair):
        datasets = [AnalysisDataset.load(path) for path, _ in paths]
        folds = [CrossValidationPlan.load(path) for _, path in paths]
    else:
        datasets = list(_build_datasets(experiments))
        folds = _build_folds(experiments, datasets)

    lines = []
    for experiment, dataset, own_folds in zip(experiments, datasets, folds, strict=True):
        check_supplement_options(dataset, experiment.options)
        prefix = f"{quote_text(name)}: " if (name := _get_part_name(experiment)) else ""
        lines.append(prefix + _describe_dataset(dataset))
        lines += [f"- {remark}" for remark in [*dataset.remarks, *own_folds.remarks]]
    print(*lines, sep="\n", file=sys.stderr)

    create_run_directory(plan.directory)
    for pair, *outputs in zip(paths, datasets, folds, strict=True):
        for path, output in zip(pair, outputs, strict=True):
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                with write_atomically(path) as temporary_path:
                    output.save(temporary_path)


def _build_datasets(experiments: list[PlannedExperiment]) -> Iterator[AnalysisDataset]:
    """Build the data set of each of `experiments`. Those of one source share its reading."""
    for source, group in groupby(experiments, lambda experiment: experiment.dataset):
        assert source
        data = None
        for experiment in group:
            with _name_part_in_errors(experiment):
                data = data or read_verified_dataset(source.reader_options or {}, source.sha256)
                label = experiment.label_selection
                yield build_dataset(
                    select_label(data, *label) if label else data, experiment.options
                )


def _build_folds(
    experiments: list[PlannedExperiment], datasets: list[AnalysisDataset]
) -> list[CrossValidationPlan]:
    """Build the folds of each of `experiments`. Several assays share theirs."""
    if experiments[0].assay:
        from hdlss.assays.folds import build_shared_plans

        assays = {str(e.assay): dataset for e, dataset in zip(experiments, datasets, strict=True)}
        return list(build_shared_plans(assays, experiments[0].options).values())
    folds = []
    for experiment, dataset in zip(experiments, datasets, strict=True):
        with _name_part_in_errors(experiment):
            folds.append(build_plan(dataset, experiment.options))
    return folds


def _get_part_name(experiment: PlannedExperiment) -> str | None:
    """Return the label or the assay of `experiment`, if it is one of several."""
    return label[0] if (label := experiment.label_selection) else experiment.assay


@contextmanager
def _name_part_in_errors(experiment: PlannedExperiment) -> Iterator[None]:
    """Prefix the message of an InputError with the label or the assay of `experiment`."""
    try:
        yield
    except InputError as error:
        if not (name := _get_part_name(experiment)):
            raise
        raise InputError(f"for {quote_text(name)}: {error}") from None


def _describe_dataset(dataset: AnalysisDataset) -> str:
    samples = format_count(len(dataset.samples), "sample")
    genes = format_count(len(dataset.genes), "gene")
    scale = "" if "cohort" in dataset.columns else f", taken as {SCALES[str(dataset.scale)]}"
    sizes = sorted(Counter(dataset.columns.get("label", [])).items())
    classes = ", ".join(f"{quote_text(name)} ({size})" for name, size in sizes)
    return f"{samples} and {genes}{scale}{': ' if classes else ''}{classes}"
