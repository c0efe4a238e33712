"""The results of the confounding checks."""

from dataclasses import dataclass

from hdlss.analysis.confounding.summaries import TechnicalSummary
from hdlss.analysis.permutation import PermutationTest
from hdlss.analysis.targets.contract import Wording
from hdlss.storage.archive import Stored
from hdlss.utils.text_format import join_with_and

# The status of a difference: the effect on the signal of adjusting for it.
INSEPARABLE = "inseparable"  # the design permits no adjustment
EXPLAINS = "explains"  # the signal disappears
INFLATES = "inflates"  # the signal is much weaker
SHARED = "shared"  # the signal is valid, but not shown to add to a clinical variable
PERSISTS = "persists"  # the signal remains
NO_SIGNAL = "no_signal"  # there is no signal without adjustment either
REDUNDANT = "redundant"  # the column is another encoding of the target


@dataclass(frozen=True)
class Difference(Stored):
    """A variable other than the features that is associated with the target."""

    kind: str  # of a technical summary, or processing, batch, cohort, column or subgroups
    name: str  # as it stands in a sentence
    text: str  # describes the association
    status: str
    warning: bool
    classes: list[str]  # those from which it is inseparable


@dataclass(frozen=True)
class Evidence(Stored):
    test: PermutationTest  # on the adjusted values
    level: float  # the significance level of `test`
    adjustments: list[str]  # each can follow "after" in a sentence
    summaries: list[TechnicalSummary]
    differences: list[Difference]
    columns: int  # the number of sheet columns that were examined
    wording: Wording

    def select_differences(self, *statuses: str) -> list[Difference]:
        """Select the differences whose status is one of `statuses`."""
        return [difference for difference in self.differences if difference.status in statuses]

    @property
    def confounders(self) -> list[Difference]:
        return self.select_differences(INSEPARABLE, EXPLAINS)

    @property
    def signal(self) -> bool:
        return self.test.p <= self.level and not self.select_differences(EXPLAINS)

    @property
    def conclusion(self) -> str:
        wording = self.wording
        if self.confounders:
            names = format_names(self.confounders)
            return f"{wording.subject.capitalize()} confounded with {names}."
        if inflating := self.select_differences(INFLATES):
            return f"Much of {wording.signal} is owed to {format_names(inflating)}."
        if shared := self.select_differences(SHARED):
            return f"{wording.signal.capitalize()} is shared with {format_names(shared)}."
        if persisting := self.select_differences(PERSISTS):
            names = format_names(persisting)
            return f"{wording.signal.capitalize()} remains after adjusting for {names}."
        if associated := self.select_differences(NO_SIGNAL):
            return f"{wording.association.capitalize()} {format_names(associated)}."
        examined = []
        if self.summaries:
            examined.append(
                "the samples' overall level, detection, missing values, spread or noise"
            )
        if self.columns:
            examined.append("any column of the sample sheet")
        if not examined:
            return "Confounding was not checked, as there are few features and no sample sheet."
        return f"No confounding was found with {', or with '.join(examined)}."


def format_names(differences: list[Difference]) -> str:
    """Join the names of `differences` for a sentence."""
    return join_with_and([difference.name for difference in differences])
