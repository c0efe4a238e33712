"""The methods of a result that return the figures of its report."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class PlotMethods(ABC):
    """Each method draws a new Matplotlib figure. One that does not apply raises an InputError."""

    @abstractmethod
    def plot(self, name: str) -> Figure:
        """Plot the figure that `save` writes as ``figures/<name>.pdf``."""

    def plot_principal_components(self) -> Figure:
        """Plot the samples on their first two principal components."""
        return self.plot("principal_components")

    def plot_scores(self) -> Figure:
        """Plot each sample's held-out score, or its observed against its predicted value."""
        return self.plot("scores")

    def plot_roc(self) -> Figure:
        """Plot the held-out ROC curves of a classification."""
        return self.plot("roc")

    def plot_calibration(self) -> Figure:
        """Plot observed against predicted outcomes, in groups of samples."""
        return self.plot("calibration")

    def plot_residuals(self) -> Figure:
        """Plot the held-out residuals of a regression."""
        return self.plot("residuals")

    def plot_kaplan_meier(self) -> Figure:
        """Plot the survival of the held-out risk groups, with the numbers at risk."""
        return self.plot("kaplan_meier")

    def plot_proportional_hazards(self) -> Figure:
        """Plot the log cumulative hazards of the held-out risk groups."""
        return self.plot("proportional_hazards")

    def plot_decision_curve(self) -> Figure:
        """Plot the net benefit against the threshold probability."""
        return self.plot("decision_curve")

    def plot_permutation_test(self) -> Figure:
        """Plot the permutation test's statistic against its null distribution."""
        return self.plot("permutation_test")

    def plot_technical(self) -> Figure:
        """Plot a technical measure, such as sequencing depth, by outcome."""
        return self.plot("technical")

    def plot_heat_map(self) -> Figure:
        """Plot the values of the leading genes."""
        return self.plot("heat_map")

    def plot_gene_values(self) -> Figure:
        """Plot the values of the first gene by outcome."""
        return self.plot("gene_values")

    def plot_methods(self) -> Figure:
        """Plot the primary metric of each method."""
        return self.plot("methods")

    def plot_panel_curve(self) -> Figure:
        """Plot the primary metric against the size of the panel."""
        return self.plot("panel_curve")

    def plot_cohorts(self) -> Figure:
        """Plot the primary metric in each held-out cohort."""
        return self.plot("cohorts")

    def plot_covariates(self) -> Figure:
        """Plot the primary metric of the covariates, the genes, and both."""
        return self.plot("covariates")

    def plot_subgroups(self) -> Figure:
        """Plot the primary metric in each subgroup."""
        return self.plot("subgroups")

    def plot_signatures(self) -> Figure:
        """Plot the primary metric of each published signature."""
        return self.plot("signatures")

    def plot_learning_curve(self) -> Figure:
        """Plot the primary metric against the number of training samples."""
        return self.plot("learning_curve")
