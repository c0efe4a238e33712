"""The public interface of a model."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hdlss.data.in_memory import InMemoryTable, wrap_matrix
from hdlss.errors import InputError
from hdlss.model.adapted_route import build_adapted_model, predict_adapted
from hdlss.model.direct_route import predict_directly
from hdlss.model.file import (
    describe_changed_inputs,
    find_model_file,
    read_model,
    save_model,
    validate_model_path,
)
from hdlss.model.new_samples import NewSamples
from hdlss.model.parts import MISSING_MODES, ModelParts
from hdlss.model.prediction import Prediction
from hdlss.utils.arrays import Floats


@dataclass(frozen=True, repr=False)
class TrainedModel(ModelParts, kind="model"):
    """A fitted rule with its preprocessing and gene ids. `load_model` reads one.

    Attributes
    ----------
    classes, genes : list of str
        The classes in the order of the probabilities, and the training data's genes.
    scale : {"counts", "intensities", "log", "ct"}
        The scale of the training values. Other scales need adaptation.
    origin : dict
        The method, its tuned value and the number of training samples.
    """

    def __repr__(self) -> str:
        method = "adapted" if self.is_adapted else self.origin["method"]
        target = self.classes or self.output.task_name
        return f"<{method} model of {target} on {len(self.genes):,} genes>"

    def predict(
        self, X: ArrayLike, genes: Sequence[str] | None = None, **options: Any
    ) -> np.ndarray:
        """Predict each sample's class, value or risk, and emit warnings. See `classify`.

        A sample without a call gets None for a class, and NaN for a number.
        """
        return _emit_warnings(self.classify(X, genes, **options)).predicted

    def predict_proba(
        self, X: ArrayLike, genes: Sequence[str] | None = None, **options: Any
    ) -> Floats:
        """Predict the probabilities of `classes`, or of survival, and emit warnings.

        A sample without a call gets NaN. See `classify`.
        """
        return _emit_warnings(self.classify(X, genes, **options)).probabilities

    def classify(
        self,
        X: ArrayLike,
        genes: Sequence[str] | None = None,
        samples: Sequence[str] | None = None,
        scale: str | None = None,
        *,
        adapt: str | None = None,
        annotation: Sequence[Path | str] | Path | str = (),
        sheet: Any = None,
        prevalence: float | None = None,
        positive: str | None = None,
        times: ArrayLike | None = None,
        missing: str | None = None,
    ) -> Prediction:
        """Apply the model to `X`. A sample that is unlike the training samples gets no call.

        Parameters
        ----------
        X : data frame, Series, array, sparse matrix or AnnData
            A row per sample, unprocessed, as the training matrix was. Genes may come in any order;
            those unknown to the model are ignored.
        genes, samples
            The ids of the columns and rows. A data frame, a Series or an AnnData has its own.
        scale
            The scale of `X`, where detection would be wrong.
        adapt : {"cohort", "sample"}
            Adapts the model to samples from another laboratory or platform, as a cohort or to
            each on its own.
        annotation
            Files that map probes to genes.
        sheet : data frame
            The model's covariates, unless they are columns of `X` or of its ``obs``.
        prevalence, positive
            The share of the `positive` class in the population that the probabilities are for.
        times
            The times at which a survival model gives probabilities, in the unit of its training.
        missing : {"impute", "zero"}
            What a NaN means. By default what an empty cell meant in training, unless `adapt`.
        """
        files = [annotation] if isinstance(annotation, Path | str) else annotation
        table = wrap_matrix(X, genes, samples)
        model = replace(self, output=self.output.mark_adapted()) if adapt else self
        model = model._configure_output(prevalence=prevalence, positive=positive, times=times)
        missing = self.resolve_missing_mode(missing, adapt)
        new = NewSamples.from_table(table, self, scale, files, missing)
        model = replace(model, schema=replace(model.schema, missing=missing))
        prediction = predict_adapted(model, new, adapt) if adapt else predict_directly(model, new)
        prediction = _add_covariates(prediction.add_remarks(self.training.doubts), table, sheet)
        return prediction.add_remarks(model.output.describe_results(bool(adapt) or self.is_adapted))

    def adapt(
        self,
        X: ArrayLike,
        genes: Sequence[str] | None = None,
        route: str = "cohort",
        **options: Any,
    ) -> TrainedModel:
        """Build a model for the laboratory that measured `X`, which takes later samples singly.

        It gives no call to a sample that is unlike those of `X`. `route` is `classify`'s `adapt`.
        With the outcomes of `X` as `response`, or as `time` and `event`, it is recalibrated on
        them. Each is a Series or has a value for each row.
        """
        from hdlss.data.frames import collect_sample_metadata, normalize_cells  # imports pandas

        outcomes = {role: options.pop(role) for role in self.output.roles if role in options}
        prediction = self.classify(X, genes, adapt=route, **options)
        table = wrap_matrix(X, genes, options.get("samples"))
        aligned = collect_sample_metadata(table, outcomes, [])
        columns = {role: normalize_cells(aligned[role]) for role in outcomes}
        if self.output.has_outcomes(columns):
            names = {role: str(getattr(cells, "name", "")) for role, cells in outcomes.items()}
            self.output.check_column_names(columns, names)
        model = TrainedModel(**vars(build_adapted_model(prediction, columns)))
        remarks = [r for r in prediction.remarks if not (outcomes and r.kind == "ranking_only")]
        _emit_warnings(replace(prediction, remarks=remarks))
        return model

    def resolve_missing_mode(self, missing: str | None, adapt: str | None) -> str:
        """Return `missing`, or by default the training mode. With `adapt` that is "impute"."""
        if missing not in (None, *MISSING_MODES):
            raise InputError(f"missing is {missing!r}; it must be 'impute' or 'zero'")
        return missing or ("impute" if adapt else self.schema.missing)

    def save(self, path: Path | str) -> None:
        """Write the file `path`, which `load_model` and ``hdlss predict`` read.

        It may replace a model, but no other file.
        """
        validate_model_path(Path(path), self.is_adapted)
        save_model(self, Path(path))

    @classmethod
    def load(cls, path: Path) -> TrainedModel:
        return load_model(path)

    def _configure_output(self, **options: Any) -> TrainedModel:
        """Return a copy whose output has those of `options` that are not None."""
        options = {name: value for name, value in options.items() if value is not None}
        if unsupported := [name for name in options if name not in self.output.option_names]:
            raise InputError(
                f"--{unsupported[0]} does not apply to a {self.output.task_name} model"
            )
        return replace(self, output=self.output.configure(**options))


def load_model(path: Path | str) -> TrainedModel:
    """Read the model that an analysis saved. No code in the file is executed.

    Parameters
    ----------
    path
        The file, or the output directory of the analysis.

    Returns
    -------
    TrainedModel
        With ``predict`` and ``predict_proba`` for a data frame of samples by genes.

    Examples
    --------
    >>> from importlib.resources import files
    >>> import pandas as pd
    >>> from hdlss import load_model
    >>> srbct = files("hdlss.data") / "srbct"
    >>> model = load_model(srbct / "model.npz")
    >>> model.predict(pd.read_csv(srbct / "data.csv.gz", index_col=0).tail(3)).tolist()
    ['NB', 'RMS', 'NB']
    """
    model = read_model(find_model_file(Path(path)))
    for remark in describe_changed_inputs(Path(path)):
        warnings.warn(remark.text, stacklevel=2)
    return model


def _add_covariates(prediction: Prediction, table: InMemoryTable, sheet: Any) -> Prediction:
    """Combine the scores of `prediction` with the model's covariates in `table` or `sheet`."""
    if not (rule := prediction.model.covariates):
        return prediction
    from hdlss.data.frames import collect_sample_metadata, normalize_cells  # imports pandas

    metadata = collect_sample_metadata(table, sheet, rule.names)
    columns = {name: normalize_cells(cells) for name, cells in metadata.items()}
    prediction = replace(prediction, scores=rule.compute_logits(prediction.scores, columns))
    return prediction.add_remarks(rule.iter_warnings(columns))


def _emit_warnings(prediction: Prediction) -> Prediction:
    """Emit the warnings of `prediction` for the caller of a public method, and return it."""
    for text in prediction.doubts:
        warnings.warn(text, stacklevel=3)
    return prediction
