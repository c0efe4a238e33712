"""The analysis from start to end, in one process. The workflow runs the same stages as jobs."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Unpack, overload

import numpy as np
from joblib import cpu_count
from pandas import DataFrame, Index, Series

from hdlss.analysis.options import ROLES, AnalyzeOptions, Options
from hdlss.analysis.setup import build_dataset, build_plan
from hdlss.analysis.stages import run_stage, select_stages
from hdlss.analysis.state import AnalysisState
from hdlss.analysis.supplements.options import check_supplement_options
from hdlss.assays.folds import build_shared_plans
from hdlss.assays.result import AssayResult
from hdlss.config.assays import check_assays
from hdlss.config.keywords import parse_analysis_settings
from hdlss.data.frames import read_frame_dataset
from hdlss.errors import ConvergenceWarning, InputError
from hdlss.model import TrainedModel
from hdlss.model.assays import drop_unmeasured_rows, name_assay_in_errors
from hdlss.result import Result
from hdlss.tasks import find_task_name
from hdlss.utils.parallel import WorkerPool
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.pipeline import PipelineSpec
from hdlss.validation.plan import CrossValidationPlan
from hdlss.validation.scores import cross_validate

READER_KEYWORDS = ("orientation", "values", "long", "missing", "na_values", "keep", "ignore")

type Target = str | Series | np.ndarray | list[Any] | tuple[Any, ...]


class _Input(NamedTuple):
    """A data set, with what its model must know of the format in which it was given."""

    dataset: AnalysisDataset
    labels: dict[str, Any]
    column_count: int


@overload
def analyze(
    X: Mapping[str, DataFrame], y: Target | None = None, **options: Unpack[AnalyzeOptions]
) -> AssayResult: ...
@overload
def analyze(X: Any, y: Target | None = None, **options: Unpack[AnalyzeOptions]) -> Result: ...
@overload
def analyze(X: Any, y: DataFrame, **options: Unpack[AnalyzeOptions]) -> Any: ...
def analyze(
    X: Any, y: Target | DataFrame | None = None, **options: Unpack[AnalyzeOptions]
) -> Result | AssayResult | dict[Any, Result]:
    """Compare methods by nested cross-validation, test the signal, and fit a model.

    This is what ``hdlss run`` does, without files. The same data give the same results.

    Parameters
    ----------
    X : data frame, array, sparse matrix or AnnData
        A row per sample and a column per gene, as measured: counts, intensities or log values.
        A dict of data frames gives several assays of the same samples, and an `AssayResult`.
    y, groups, batches, split
        Each sample's class; what keeps samples together, such as their patient; its batch; and
        "train" or "test", to keep a test part aside. Each is a Series, which is joined by its
        index, a value for each row of `X`, or the name of a column of `samples`, of `X` or of an
        AnnData's ``obs``. Without `groups`, a column that acts as subjects is found and used,
        unless `groups` is "none".
    response, time, event : optional
        Instead of `y`, and given likewise: a quantity to predict, or each sample's follow-up time
        and whether it ended in the event.
    cohorts : optional
        Each sample's cohort, given likewise. Each cohort may have a scale of its own, and NaN for
        the genes that it lacks. The errors are then those on a cohort that was left out whole.
    samples : data frame, optional
        The sample sheet, joined by its index.
    annotation : path, optional
        A table that maps the probes of `X` to genes.
    orientation, values, long, missing, na_values, keep, ignore : optional
        How to read `X`, as in ``hdlss run``.
    methods : list or dict, optional
        Names of methods, dotted paths of scikit-learn classes, or estimator instances; or the
        entries of a config's `methods`, by name. By default, the members of the blend.
    cores : int, optional
        How many to use. By default, all.
    progress : bool, optional
        Whether to show a progress bar. By default, in a terminal and in a notebook.
    **options
        The options of ``hdlss run`` and the keys of an analysis in the config, such as
        ``classes``, ``scale``, ``folds``, ``repeats``, ``permutations`` and ``seed``.

    Returns
    -------
    Result
        If `y` is a data frame with several columns, a dict with the result for each.

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import analyze
    >>> X = np.random.default_rng(0).normal(size=(40, 500))
    >>> y = np.repeat(["normal", "tumour"], 20)
    >>> X[y == "tumour", :20] += 2
    >>> result = analyze(X, y, methods=["dwd", "svm"], repeats=1)
    >>> result.verdict.headline
    'The classes can be told apart.'
    >>> result.summary["method"][0], result.model.predict(X[:1]).tolist()
    ('best', ['normal'])
    """
    if isinstance(y, DataFrame) and y.shape[1] > 1:
        return {name: _analyze_label(X, y, name, options) for name in y}
    settings: dict[str, Any] = {"y": y, **options}
    columns = {role: settings.pop(each.keyword, None) for role, each in ROLES.items()}
    roles = {role: cells for role, cells in columns.items() if cells is not None}
    find_task_name(roles)  # rejects a missing or ambiguous target
    sheet, annotation = settings.pop("samples", None), settings.pop("annotation", None)
    cores, progress = settings.pop("cores", None), settings.pop("progress", None)
    reading = {key: value for key in READER_KEYWORDS if (value := settings.pop(key, None))}
    parsed, pipelines = parse_analysis_settings(settings, roles)
    reading |= {"classes": parsed.classes, "covariates": parsed.covariates or ()}
    parsed = replace(parsed, classes=None)  # the reader selects them, in any spelling

    def read_matrix(matrix: Any) -> _Input:
        data, labels = read_frame_dataset(matrix, roles, sheet, annotation=annotation, **reading)
        dataset = build_dataset(data, parsed)
        check_supplement_options(dataset, parsed)
        return _Input(dataset, labels, len(data.genes))

    run_analysis = partial(_run_analysis, parsed, pipelines, list(roles), cores, progress)
    if not isinstance(X, Mapping):
        source = read_matrix(X)
        return run_analysis(source, build_plan(source.dataset, parsed))

    check_assays(X, settings | roles)
    roles = {role: _index_like_assays(role, cells, X) for role, cells in roles.items()}
    sources = {}
    for name, frame in X.items():
        with name_assay_in_errors(name):
            sources[name] = read_matrix(drop_unmeasured_rows(frame))
    plans = build_shared_plans({name: each.dataset for name, each in sources.items()}, parsed)
    return AssayResult({name: run_analysis(sources[name], plans[name]) for name in X})


def _run_analysis(
    options: Options,
    pipelines: list[PipelineSpec],
    roles: list[str],
    cores: int | None,
    progress: bool | None,
    source: _Input,
    plan: CrossValidationPlan,
) -> Result:
    """Cross-validate `pipelines` on `source`, and run the stages for `options` and `roles`."""
    dataset = source.dataset
    with WorkerPool(cpu_count() if cores is None else cores) as pool, warnings.catch_warnings():
        warnings.simplefilter("error", ConvergenceWarning)
        map_function = pool.make_progress_map("Cross-validation", progress)
        scores = cross_validate(dataset, plan, pipelines, map_function)
        inputs = {"dataset": dataset, "plan": plan, "pipelines": pipelines, "scores": scores}
        results: dict[str, Any] = {}
        for stage in select_stages(options, roles):
            map_function = pool.make_progress_map(stage, progress)
            results |= run_stage(stage, options, map_function=map_function, **inputs)

    results["model"] = _record_input_format(results["model"], source.column_count, source.labels)
    return Result(AnalysisState(options, pipelines, dataset, plan, **results).finalize())


def _index_like_assays(role: str, cells: Any, frames: Mapping[str, Any]) -> Any:
    """Give the `cells` of `role` the row index of `frames`, unless they have one or are a name."""
    if isinstance(cells, str | Series | DataFrame):
        return cells
    first, *others = (getattr(frame, "index", None) for frame in frames.values())
    if not (
        isinstance(first, Index) and all(map(first.equals, others)) and len(first) == len(cells)
    ):
        raise InputError(
            f"`{ROLES[role].keyword}` must be a Series with the sample ids as its index, unless "
            "all assays are data frames with the same rows"
        )
    return Series(cells, first)


def _analyze_label(X: Any, labels: DataFrame, name: Any, options: AnalyzeOptions) -> Result:
    """Analyze the column `name` of `labels`. As in `hdlss run`, the others join the sheet."""
    if isinstance(X, DataFrame):  # no label may stay among the genes
        X = X.drop(columns=[each for each in labels if each in X and X[each].equals(labels[each])])
    sheet: Any = options.get("samples")
    if sheet is None or isinstance(sheet, DataFrame | Mapping):
        sheet = dict({} if sheet is None else sheet.items()) | dict(
            labels.drop(columns=name).items()
        )
    return analyze(X, labels[name], **options | {"samples": sheet})


def _record_input_format(
    model: TrainedModel, column_count: int, labels: dict[str, Any]
) -> TrainedModel:
    """Let `model` take arrays as wide as `X`, and predict numeric labels as numbers."""
    if len(model.genes) < column_count:
        origin = model.origin | {"columns": column_count}
        model = replace(model, training=replace(model.training, origin=origin))
    if labels and all(isinstance(labels[name], int | float) for name in model.classes):
        changes: dict[str, Any] = {"labels": [labels[name] for name in model.classes]}
        model = replace(model, output=replace(model.output, **changes))
    return model
