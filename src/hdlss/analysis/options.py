"""The options and sheet roles of an analysis, declared once for `analyze`, `hdlss run` and configs.

A field of `Options` or an entry of `ROLES` becomes a flag and a config key. `AnalyzeOptions` gives
type checkers the matching keyword.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict

from hdlss.tasks import find_task_name, list_target_roles
from hdlss.utils.scales import SCALES

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from pandas import DataFrame
    from sklearn.base import BaseEstimator

# The sections of `hdlss run --help`, in order.
INPUT, TARGET, DESIGN = "input files", "what to predict", "study design"
MODEL, THRESHOLD, REPORT = "the model", "the decision threshold", "further results"
HELP_SECTIONS = (INPUT, TARGET, DESIGN, MODEL, THRESHOLD, REPORT)

PUBLISH_STAGE = "publish_analysis"  # finalizes the analysis, and writes its files

NAME_LIST = {"type": "array", "items": {"type": "string"}, "uniqueItems": True}
GENE_LIST = {"type": ["string", "array"], "items": {"type": ["string", "integer"]}}  # or its file
PANEL_SIZE = {
    "type": ["integer", "string"],
    "pattern": "^auto$",
    "description": "a number of genes from 1 to 1,000, or auto",
    "minimum": 1,
    "maximum": 1000,
}
PROPORTION = {
    "type": "number",
    "description": "a share above 0 and below 1, such as 0.9 or 90%",
    "exclusiveMinimum": 0,
    "exclusiveMaximum": 1,
}
SUBSET_SIZE = {
    "type": "object",
    "additionalProperties": False,
    "properties": {
        "samples": {"type": "integer", "minimum": 8},
        "genes": {"type": "integer", "minimum": 1},
    },
}


class Role(NamedTuple):
    """What a column of the sample sheet can be used for."""

    keyword: str  # of `analyze`
    section: str
    help: str


ROLES = {
    "label": Role("y", TARGET, "the column with the classes"),
    "response": Role("response", TARGET, "the column with a quantity, for regression"),
    "time": Role("time", TARGET, "the column with the follow-up times, for survival"),
    "event": Role("event", TARGET, "the column that says whether the event occurred at that time"),
    "group": Role(
        "groups",
        DESIGN,
        "the column with the patient or other unit whose samples must stay together, or 'none'",
    ),
    "batch": Role("batches", DESIGN, "the column with the batches"),
    "cohort": Role(
        "cohorts",
        DESIGN,
        "the column with the cohorts, each of which is left out in turn; or give a MATRIX for "
        "each, with a SHEET for each or one for all",
    ),
    "split": Role("split", DESIGN, "a column of train and test, to keep a test set aside"),
}


class OptionSpec(NamedTuple):
    """How an option is validated, keyed and shown."""

    schema: dict[str, Any]  # JSON Schema; a boolean option is a flag without a value
    stages: Collection[str] = ()  # only these see it, and rerun when it changes; by default, all
    section: str = ""  # of the help; without one, the option has no flag
    metavar: str | None = None
    help: str = ""
    is_file: bool = False  # may name a file, whose content is then part of the keys
    is_repeatable: bool = False  # the flag may be repeated, and the value is a list


def declare_option(default: Any, schema: dict[str, Any], **spec: Any) -> Any:
    """Return a field of `Options`. `spec` holds further fields of `OptionSpec`."""
    return field(default=default, metadata={"spec": OptionSpec(schema, **spec)})


@dataclass(frozen=True)
class Options:
    """config/README.md explains each option. Methods and steps are pipelines, not options."""

    seed: int = 2007
    experiment: str = "analysis"  # seeds are derived from this name too

    classes: list[str] | None = declare_option(None, NAME_LIST | {"minItems": 2})
    draw: dict[str, int] | None = declare_option(None, SUBSET_SIZE)
    folds: int = declare_option(5, {"type": "integer", "minimum": 3})
    repeats: int | None = declare_option(None, {"type": "integer", "minimum": 1})
    permutations: int = declare_option(199, {"type": "integer", "minimum": 19}, stages=["permute"])
    scale: str = declare_option(
        "auto",
        {"enum": ["auto", *SCALES]},
        section=INPUT,
        metavar="SCALE",
        help=f"what the values are: {', '.join(SCALES)}; default: detected from the values",
    )
    align: str | None = declare_option(
        None,
        {"enum": ["standardize", "center", "dwd", "none"]},
        section=DESIGN,
        metavar="HOW",
        help="how to align cohorts: standardize (default), center, dwd or none; or batches: dwd "
        "or none (by default, aligned_dwd joins the methods)",
    )
    panel: int | str | None = declare_option(
        None,
        PANEL_SIZE,
        stages=["fit_model"],
        section=MODEL,
        metavar="N|auto",
        help="a model of N genes, or with auto of the fewest that do about as well as all genes",
    )
    genes: str | list[str] | None = declare_option(
        None,
        GENE_LIST,
        section=MODEL,
        metavar="FILE",
        help="learn only from these genes, chosen on other samples",
        is_file=True,
    )
    reference_genes: str | list[str] | None = declare_option(
        None,
        GENE_LIST,
        section=MODEL,
        metavar="A,B|FILE",
        help="normalise by these housekeeping genes; default for a panel: five stable ones",
        is_file=True,
    )
    covariates: list[str] | None = declare_option(
        None,
        NAME_LIST | {"minItems": 1},
        section=MODEL,
        metavar="A,B",
        help="columns such as age,sex,stage: add them to the model, and ask what the genes add",
    )
    positive: str | None = declare_option(
        None,
        {"type": "string"},
        stages=[PUBLISH_STAGE],
        section=THRESHOLD,
        metavar="CLASS",
        help="the class to detect; default: the one not named like normal or control",
    )
    sensitivity: float | None = declare_option(
        None,
        PROPORTION,
        stages=[PUBLISH_STAGE],
        section=THRESHOLD,
        metavar="SHARE",
        help="set the threshold to detect this share of the positive samples",
    )
    specificity: float | None = declare_option(
        None,
        PROPORTION,
        stages=[PUBLISH_STAGE],
        section=THRESHOLD,
        metavar="SHARE",
        help="set the threshold to call this share of the others negative",
    )
    prevalence: float | None = declare_option(
        None,
        PROPORTION,
        stages=[PUBLISH_STAGE],
        section=THRESHOLD,
        metavar="SHARE",
        help="give probabilities for a population with this share of positives",
    )
    learning_curve: bool = declare_option(
        False,
        {"type": "boolean"},
        stages=["subsample_training"],
        section=REPORT,
        help="also train on fewer samples, and extrapolate to twice as many",
    )
    signature: list[str] | None = declare_option(
        None,
        NAME_LIST,
        stages=["compare_signatures"],
        section=REPORT,
        metavar="FILE",
        help="a published signature to compare with: genes and weights, or genes to refit; may be "
        "repeated",
        is_file=True,
        is_repeatable=True,
    )
    subgroups: list[str] | None = declare_option(
        None,
        NAME_LIST,
        stages=[PUBLISH_STAGE],
        section=REPORT,
        metavar="A,B",
        help="columns such as sex,age: give the metrics in each group, and test their difference",
    )
    gene_sets: str | None = declare_option(
        None,
        {"type": "string"},
        stages=["assess_gene_sets"],
        section=REPORT,
        metavar="FILE.gmt",
        help="gene sets to test for enrichment",
        is_file=True,
    )
    report_columns: list[str] | None = declare_option(
        None,
        NAME_LIST,
        stages=[PUBLISH_STAGE],
        section=REPORT,
        metavar="A,B",
        help="further columns of the sheet to include in the report, to colour the samples by",
    )

    def select_for_stage(self, stage: str) -> dict[str, Any]:
        """Return the options that `stage` may depend on."""
        hidden = {
            name
            for name, spec in OPTION_SPECS.items()
            if spec.stages and stage not in (*spec.stages, PUBLISH_STAGE)
        }
        return {name: value for name, value in vars(self).items() if name not in hidden}

    def is_enabled(self, requires: Collection[str], roles: Collection[str]) -> bool:
        """Return whether `requires` is empty, or names a set option, a role or their task."""
        present = {
            find_task_name(roles),
            *roles,
            *(name for name, value in vars(self).items() if value),
        }
        return not requires or not present.isdisjoint(requires)


OPTION_SPECS: dict[str, OptionSpec] = {
    each.name: each.metadata["spec"] for each in fields(Options) if each.metadata
}


class AnalyzeOptions(TypedDict, total=False):
    """The keyword arguments of `analyze`. None selects the default."""

    response: ArrayLike | str | None
    time: ArrayLike | str | None
    event: ArrayLike | str | None
    groups: ArrayLike | str | None
    batches: ArrayLike | str | None
    cohorts: ArrayLike | str | None
    split: ArrayLike | str | None
    samples: DataFrame | None
    annotation: str | Path | Sequence[str | Path] | None
    orientation: Literal["genes-in-rows", "samples-in-rows"] | None
    values: str | None
    long: Sequence[str] | None
    missing: Literal["impute", "zero"] | None
    na_values: Sequence[str] | None
    keep: Sequence[str] | None
    ignore: Sequence[str] | None
    methods: str | Sequence[str | BaseEstimator] | Mapping[str, Any] | None
    steps: Sequence[str | Mapping[str, Mapping[str, Any]]] | None
    cores: int | None
    progress: bool | None
    seed: int | None

    classes: str | Collection[str | int | bool] | None
    draw: Mapping[str, int] | None
    folds: int | None
    repeats: int | None
    permutations: int | None
    scale: str | None
    align: Literal["standardize", "center", "dwd", "none"] | None
    panel: int | Literal["auto"] | None
    genes: str | Path | Collection[str | int] | None
    reference_genes: str | Path | Collection[str | int] | None
    covariates: str | Collection[str] | None
    positive: str | int | bool | None
    sensitivity: float | None
    specificity: float | None
    prevalence: float | None
    learning_curve: bool | None
    signature: str | Path | Sequence[str | Path] | None
    subgroups: str | Collection[str] | None
    gene_sets: str | Path | None
    report_columns: str | Collection[str] | None


def add_default_role(roles: Collection[str]) -> list[str]:
    """Add "label" unless `roles` name a target, since a reader can find that column itself."""
    return [*roles] if set(roles).intersection(list_target_roles()) else [*roles, "label"]


def is_file_path(value: object) -> bool:
    """Return whether `value` names a file. A list of ids can be too long for `Path.is_file`."""
    return isinstance(value, str | Path) and os.path.isfile(value)  # noqa: PTH113
