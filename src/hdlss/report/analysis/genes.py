"""The figures and tables of the genes of an analysis."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hdlss.report.analysis.samples import SampleView
from hdlss.report.analysis.tasks.contract import TaskView
from hdlss.report.figures import genes as figures
from hdlss.report.figures.canvas import Drawing
from hdlss.report.labels import abbreviate_labels
from hdlss.report.payload import MAX_CELLS, Payload, encode_table, encode_within_budget
from hdlss.utils.arrays import Floats, Ints

LISTED_GENES = 32  # in total; each group lists between the two limits below
MIN_GROUP_GENES, MAX_GROUP_GENES = 3, 10
MAX_HEAT_MAP_GENES, MAX_GENES_WITH_VALUES = 40, 15_000
MAX_ALIAS_COLUMNS = 2
LEADING_COLUMNS = ("class", "direction", "effect_size", "q_value")


@dataclass(frozen=True)
class GeneView:
    view: TaskView
    samples: SampleView

    @cached_property
    def order(self) -> Ints:
        """The index in the dataset of each row of genes.tsv."""
        return self.view.state.genes.order

    @cached_property
    def listed(self) -> list[Ints]:
        """The rows of genes.tsv that are listed under each of the view's `gene_groups`."""
        groups = self.view.gene_groups
        count = np.clip(LISTED_GENES // len(groups), MIN_GROUP_GENES, MAX_GROUP_GENES)
        return [group.rows[: count if group.is_listed else 0] for group in groups]

    @cached_property
    def with_values(self) -> list[int]:
        """The genes whose values the page may hold, with the listed ones first."""
        count = min(MAX_GENES_WITH_VALUES, MAX_CELLS // len(self.samples.plotted))
        panel = self.view.state.genes.panel
        panel_genes = [panel.genes, panel.reference] if panel else []
        ranked = [self.order[np.concatenate(self.listed)], *panel_genes, self.order[:count]]
        return list(dict.fromkeys(np.concatenate(ranked).tolist()))[:count]

    def describe_rows(self, rows: Ints) -> list[dict[str, Any]]:
        """Return `rows` of genes.tsv as records, each with a short `label` and an `alias`."""
        table = self.view.tables["genes"]
        labels = abbreviate_labels([table["gene"][row] for row in rows], max_length=24)
        return [
            {name: cells[row] for name, cells in table.items()}
            | {"label": label, "alias": self._find_alias(self.order[row])}
            for row, label in zip(rows, labels, strict=True)
        ]

    def plot_heat_map(self) -> Drawing:
        """Plot the values of the listed genes, or of the first genes if none is listed."""
        count = max(1, MAX_HEAT_MAP_GENES // len(self.listed))
        genes = [gene for rows in self.listed for gene in self.order[rows[:count]]]
        genes = genes or self.with_values[:MAX_GROUP_GENES]
        names = [self._find_alias(gene) or self.view.state.cohort.genes[gene] for gene in genes]
        values, groups = self.samples.values[:, genes], self.samples.groups
        return figures.plot_heat_map(values, names, groups, self.view.sample_groups.names)

    def plot_first_gene(self) -> Drawing:
        """Plot the first gene by group. The page's script reuses the figure for every gene."""
        dataset, group_names = self.view.state.cohort, self.view.sample_groups.names
        unit = "Normalised value" if dataset.scale == "log" else "Normalised value (log₂)"
        unit = "Aligned value" if self.view.state.cohorts else unit
        name = dataset.genes[self.with_values[0]]
        return figures.plot_gene_values(self._axes, name, self.samples.groups, group_names, unit)

    def encode_values(self) -> Payload:
        """Encode each sample's value of the leading genes, for `scripts/genes.js`."""
        genes = self.view.state.cohort.genes
        names = [genes[gene] for gene in self.with_values]
        constants = {"lastTick": figures.LAST_TICK, "missing": figures.MISSING}
        constants["maxTitleLength"] = figures.MAX_TITLE_LENGTH

        def take_genes(count: int) -> dict[str, Any]:
            return {"genes": names[:count]} | constants | self._axes.serialize(count)

        payload = encode_within_budget(take_genes, len(names), 1, budget=1_150_000)
        return replace(payload, total=len(genes))

    def encode_quantiles(self, row_count: int) -> Payload:
        """Encode the quantiles by group of the first `row_count` rows of genes.tsv."""
        groups = self.samples.groups
        genes = self.order[: min(row_count, MAX_CELLS // len(np.unique(groups)))]
        quantiles = [
            compute_quantiles(self.samples.values[np.ix_(groups == group, genes)])
            for group in np.unique(groups)
        ]
        axes = figures.GeneAxes.from_values(np.vstack(quantiles))
        payload = encode_within_budget(axes.serialize, len(genes), 1, budget=1_300_000)
        return replace(payload, total=row_count)

    def encode_table(self) -> Payload:
        """Encode genes.tsv with the genes' aliases, so that a search finds those too."""
        dataset, columns = self.view.state.cohort, dict(self.view.tables["genes"])
        columns.pop("favours", None)  # `class` and `direction` hold the same
        if len(self.order) * len(columns) > MAX_CELLS / 2:  # prefer all genes to all weights
            columns = {name: cells for name, cells in columns.items() if "weight_" not in name}
        aliases = [
            (name, np.array(ids, object)[self.order])
            for name, ids in dataset.aliases.items()
            if name not in columns and not self._is_repeated_in_ids(ids)
        ]
        leading = {"gene": columns["gene"]} | dict(aliases[:MAX_ALIAS_COLUMNS])
        leading |= {name: columns[name] for name in LEADING_COLUMNS if name in columns}
        return encode_table(leading | columns, budget=1_500_000)

    def _find_alias(self, gene: int) -> str:
        """Find a short, non-numeric alias of `gene`, such as its symbol. Return "" if none."""
        dataset = self.view.state.cohort
        aliases = (column[gene] for column in dataset.aliases.values())
        aliases = (alias for alias in aliases if alias.casefold() != dataset.genes[gene].casefold())
        return next((a for a in aliases if a and not a.isdecimal() and len(a) <= 15), "")

    def _is_repeated_in_ids(self, aliases: list[str]) -> bool:
        """Return whether the column `aliases` only repeats the genes' ids."""
        pairs = zip(aliases, self.view.state.cohort.genes, strict=True)
        return all(alias.casefold() in ("", gene.casefold()) for alias, gene in pairs)

    @cached_property
    def _axes(self) -> figures.GeneAxes:
        return figures.GeneAxes.from_values(self.samples.values[:, self.with_values])


def compute_quantiles(values: Floats) -> Floats:
    """Compute the minimum, quartiles and maximum of each column of `values`, ignoring NaN.

    `numpy.nanquantile` gives the same, but loops over the columns in Python.
    """
    ordered = np.sort(values, axis=0)  # NaN comes last
    ranks = np.linspace(0, 1, 5)[:, None] * np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    below, above = (
        np.take_along_axis(ordered, bound.astype(int), axis=0)
        for bound in (np.floor(ranks), np.ceil(ranks))
    )
    return below + (above - below) * (ranks % 1)
