"""The interface between the adapted route and a task."""

from dataclasses import dataclass, field
from typing import Protocol

from hdlss.adaptation.profile import Profile
from hdlss.methods.contract import Linear
from hdlss.model.parts import ModelParts
from hdlss.remarks import Remark
from hdlss.steps.contract import Step
from hdlss.utils.arrays import Floats, Ints


@dataclass(frozen=True)
class PlatformRule:
    """A rule for one platform. `steps` lead from the common scale to the input of `linear`."""

    steps: list[Step]
    linear: Linear


@dataclass(frozen=True)
class CohortFit:
    """The result of adapting to a cohort."""

    rule: PlatformRule | None  # None if the samples are better taken singly
    remarks: list[Remark] = field(default_factory=list)
    mix: dict[str, float] | None = None  # see `Adaptation`
    agreement: float | None = None
    shrinkage: Floats | float = 1.0  # a factor of at most 1 for each sample's scores


class Adapter(Protocol):
    """Derives rules from a model for those columns of its profile that a platform has.

    The methods take `values` of the genes ``shared[selected]`` on the common scale, without NaN.
    """

    profile: Profile  # of the shared genes
    selected: Ints
    centre: Floats  # the training level of each selected gene
    class_differences: Floats | None  # a row for each class, with its mean less `centre`

    def __init__(self, model: ModelParts, shared: Ints) -> None: ...

    def build_sample_rule(self) -> PlatformRule:
        """Build the rule for samples that are taken singly."""

    def compute_shrinkage(self, values: Floats) -> Floats:
        """Compute a factor of at most 1 for the scores of each row of `values` by that rule."""

    def compute_pattern_distances(self, values: Floats, is_cohort: bool) -> Floats:
        """Measure how little each row of `values` shows a class's pattern, with the limit at 1."""

    def fit_cohort_rule(self, values: Floats) -> CohortFit:
        """Fit the rule to the unlabelled cohort `values`."""
