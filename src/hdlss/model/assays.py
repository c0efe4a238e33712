"""A model that blends the models of several assays."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from hdlss.data.dataset import Dataset
from hdlss.errors import InputError
from hdlss.model.direct_route import NOVEL_REASON
from hdlss.model.external_validation import ExternalValidation
from hdlss.model.file import save_model, validate_model_path
from hdlss.model.outputs.contract import Output
from hdlss.model.prediction import OK, UNLIKE_TRAINING, Prediction
from hdlss.model.trained import TrainedModel
from hdlss.remarks import Remark
from hdlss.storage.archive import Stored, require
from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.text_format import format_quoted_list, quote_text

if TYPE_CHECKING:
    from pandas import DataFrame


def encode_combinations(scores: Floats) -> Ints:
    """Return for each row of `scores` (assays x rows x outputs) a bit mask of its assays."""
    return 2 ** np.arange(len(scores)) @ ~np.isnan(scores[..., 0])


def reject_samples(is_rejected: Mask, is_measured: Mask) -> Mask:
    """Return the samples (columns) that at least half of their measured assays (rows) reject."""
    return 2 * is_rejected.sum(axis=0) >= is_measured.sum(axis=0)


@dataclass(frozen=True)
class AssayWeights(Stored, kind="assay_weights"):
    """A linear blend for each combination of assays, indexed by its bit mask."""

    factors: Annotated[Floats, "combinations assays"]
    offsets: Annotated[Floats, "combinations outputs"]

    def combine_scores(self, scores: Floats) -> Floats:
        """Blend `scores` (assays x rows x outputs), which are NaN for a missing assay."""
        codes = encode_combinations(scores)
        blended = np.einsum("ra,aro->ro", self.factors[codes], np.nan_to_num(scores))
        return blended + self.offsets[codes]


@dataclass(frozen=True, repr=False)
class AssayPrediction:
    """A row for each sample of any assay. `assays` has each assay's own `Prediction`."""

    output: Output
    ids: list[str]
    scores: Floats  # NaN without a call
    used_assays: list[str]  # for each sample, the names with commas between them
    assays: dict[str, Prediction]
    remarks: list[Remark]

    @property
    def called(self) -> Mask:
        return ~np.isnan(self.scores[:, 0])

    @property
    def predicted(self) -> np.ndarray:
        return self.output.compute_predicted(self.scores)

    @property
    def probabilities(self) -> Floats:
        return self.output.compute_probabilities(self.scores)

    def build_columns(self, outcomes: dict[str, list[str]] | None = None) -> dict[str, Any]:
        """Build the table of ``hdlss predict``, with the true `outcomes` after the results."""
        results = self.output.build_columns(self.scores) | (outcomes or {})
        status = np.where(self.called, OK, UNLIKE_TRAINING).tolist()
        return {"sample": self.ids} | results | {"status": status, "assays": self.used_assays}

    def to_frame(self) -> DataFrame:
        """Return the table that ``hdlss predict`` prints, as a data frame indexed by sample."""
        from pandas import DataFrame

        return DataFrame(self.build_columns()).set_index("sample")


@dataclass(frozen=True, repr=False)
class AssayModel(Stored, kind="assay_model"):
    """The blend of several assays' models. Its methods take a dict of data frames by assay.

    The rows of a result are the first data frame's samples, followed by those that only later ones
    have. A sample may lack any assay.
    """

    assays: dict[str, TrainedModel]
    weights: AssayWeights
    output: Output
    doubts: list[Remark]  # warnings that every prediction repeats

    is_adapted = False

    def __repr__(self) -> str:
        return f"<model of the assays {format_quoted_list(self.assays)}>"

    def check(self) -> None:
        models, factors = self.assays.values(), self.weights.factors
        require(all(isinstance(m, TrainedModel) for m in models), "a model has the wrong type")
        require(factors.shape == (2 ** len(models), len(models)), "factors has other assays")
        counts = {self.output.output_count, *(model.output.output_count for model in models)}
        require(counts == {self.weights.offsets.shape[1]}, "offsets has other outputs")

    @property
    def classes(self) -> list[str]:
        return next(iter(self.assays.values())).classes

    def predict(self, X: Mapping[str, Any], **options: Any) -> np.ndarray:
        """Predict each sample's class, value or risk, and emit warnings. See `classify`."""
        return _emit_warnings(self.classify(X, **options)).predicted

    def predict_proba(self, X: Mapping[str, Any], **options: Any) -> Floats:
        """Predict the probabilities of `classes`, or of survival, and emit warnings."""
        return _emit_warnings(self.classify(X, **options)).probabilities

    def classify(self, X: Mapping[str, Any], sheet: Any = None) -> AssayPrediction:
        """Apply each assay's model to its data frame in `X`; `sheet` has any covariates."""
        if not isinstance(X, Mapping) or not X:
            raise InputError(f"give a dict of data frames for {format_quoted_list(self.assays)}")
        predictions = {}
        for name, frame in X.items():
            model = self.get_assay_model(name)
            with name_assay_in_errors(name):
                predictions[name] = model.classify(drop_unmeasured_rows(frame), sheet=sheet)
        return self.combine_predictions(predictions)

    def get_assay_model(self, name: str) -> TrainedModel:
        """Return the model of the assay `name`."""
        if name not in self.assays:
            raise InputError(
                f"the model has no assay {quote_text(name)}; it has "
                f"{format_quoted_list(self.assays)}"
            )
        return self.assays[name]

    def combine_predictions(self, predictions: Mapping[str, Prediction]) -> AssayPrediction:
        """Blend the assays' `predictions`, leaving out an assay for the samples that it rejects."""
        ids = list(dict.fromkeys(i for each in predictions.values() for i in each.samples.ids))
        index, names = {sample: row for row, sample in enumerate(ids)}, np.array(list(self.assays))
        scores = np.full((len(names), len(ids), self.output.output_count), np.nan)
        is_measured, remarks = np.zeros(scores.shape[:2], bool), []
        for name, prediction in predictions.items():
            cells = list(self.assays).index(name), [index[i] for i in prediction.samples.ids]
            scores[cells], is_measured[cells] = prediction.scores, True
            remarks += [
                replace(remark, text=f"In {quote_text(name)}: {remark.text}")
                for remark in prediction.remarks
                if remark.kind != "next_step"
            ]
        is_used = ~np.isnan(scores[..., 0])
        is_rejected = reject_samples(is_measured & ~is_used, is_measured)
        blended = np.where(is_rejected[:, None], np.nan, self.weights.combine_scores(scores))
        used = [",".join(names[column]) for column in (is_used & ~is_rejected).T]
        remarks += self.doubts
        return AssayPrediction(self.output, ids, blended, used, dict(predictions), remarks)

    def save(self, path: Path | str) -> None:
        """Write the file `path`, which `load_model` and ``hdlss predict`` read."""
        validate_model_path(Path(path), self.is_adapted)
        save_model(self, Path(path))


def validate_prediction(
    prediction: AssayPrediction, datasets: list[Dataset]
) -> tuple[dict[str, list[str]], list[str]]:
    """Return the outcomes that the assays' `datasets` hold, and the lines of their validation."""
    columns = {}
    for role in datasets[0].columns:
        pairs = (zip(data.samples, data.columns[role], strict=True) for data in datasets)
        cells = {sample: cell for each in pairs for sample, cell in each}
        columns[role] = [cells[sample] for sample in prediction.ids]
    trained_ids = {
        each.samples.ids[row]
        for each in prediction.assays.values()
        for row in np.flatnonzero(each.trained_on)
    }
    # The blend takes the place of one assay's prediction, so that it is validated in the same way.
    first = next(iter(prediction.assays.values()))
    reasons = ["" if is_called else NOVEL_REASON for is_called in prediction.called]
    model = replace(first.model, output=prediction.output)
    blend = replace(first, model=model, scores=prediction.scores, reasons=reasons)
    validation = ExternalValidation.from_prediction(
        blend,
        Dataset(
            prediction.scores, prediction.ids, [], columns, column_names=datasets[0].column_names
        ),
        np.isin(prediction.ids, list(trained_ids)),
    )
    return {role: columns[role] for role in prediction.output.roles}, validation.format_lines()


@contextmanager
def name_assay_in_errors(name: str) -> Iterator[None]:
    """Prefix the message of an InputError with the assay's `name`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"in the assay {quote_text(name)}: {error}") from None


def drop_unmeasured_rows(frame: Any) -> Any:
    """Drop the rows of the data frame `frame` that are all NaN: those samples lack the assay."""
    if not hasattr(frame, "dropna"):
        raise InputError("an assay must be a data frame, whose index has the sample ids")
    return frame.dropna(how="all") if frame.ndim == 2 else frame


def _emit_warnings(prediction: AssayPrediction) -> AssayPrediction:
    """Emit the warnings of `prediction` for the caller of a public method, and return it."""
    for remark in prediction.remarks:
        if remark.warning:
            warnings.warn(remark.text, stacklevel=3)
    return prediction
