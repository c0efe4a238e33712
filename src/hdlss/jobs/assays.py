"""The job that blends the analyses of several assays."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from hdlss.analysis.files import FILES, TABLES
from hdlss.jobs.analyses import PlannedAnalysis, get_marker_path
from hdlss.jobs.keys import compute_key

if TYPE_CHECKING:
    from hdlss.jobs.plan import Plan


@dataclass(frozen=True)
class PlannedBlend:
    name: str  # of the experiment
    assays: dict[str, PlannedAnalysis]
    directory: Path
    marker: str

    @property
    def result_files(self) -> dict[str, str]:
        tables = {name: f"{name}.tsv" for name, requires in TABLES.items() if not requires}
        return {name: str(self.directory / path) for name, path in (tables | FILES).items()}


def plan_blends(plan: Plan) -> list[PlannedBlend]:
    """Return a blend for each of the plan's experiments that has several assays."""
    blends = []
    analyses = (each for each in plan.analyses.values() if each.experiment.assay)
    for name, group in groupby(analyses, lambda each: each.experiment.options.experiment):
        assays = {str(each.experiment.assay): each for each in group}
        directory = next(iter(assays.values())).directory.parent
        markers = [(assay, each.marker) for assay, each in assays.items()]
        key = compute_key(markers, plan.compute_script_key("blend_assays"))
        blends.append(PlannedBlend(name, assays, directory, get_marker_path(directory, key)))
    return blends
