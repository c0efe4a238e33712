"""What the pages of the tasks with a single score share."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from hdlss.report.analysis.tasks.contract import GeneGroup, TaskView
from hdlss.report.page import list_records


class SingleScoreView(TaskView):
    direction_headings: ClassVar[tuple[str, str]]  # for the genes that are "up" and "down"

    @property
    def chance_level(self) -> float:
        return self.state.cohort.task.chance_value

    @property
    def gene_groups(self) -> list[GeneGroup]:
        table = self.tables["genes"]
        directions = np.where(np.asarray(table["weight"]) != 0, table["direction"], "")
        return [
            GeneGroup(heading, np.flatnonzero(directions == direction))
            for direction, heading in zip(("up", "down"), self.direction_headings, strict=True)
        ]

    @cached_property
    def diagnostics(self) -> dict[str, dict[str, Any]]:
        """The rows of diagnostics.tsv, by statistic."""
        return {row["statistic"]: row for row in list_records(self.tables["diagnostics"])}

    def get_predictions(self, *names: str) -> list[np.ndarray]:
        """Return the columns `names` of predictions.tsv as arrays."""
        return [np.asarray(self.tables["predictions"][name]) for name in names]
