"""Libraries that are far shallower, and arrays far dimmer, than comparable samples."""

from collections.abc import Iterator

import numpy as np

from hdlss.analysis.state import AnalysisState
from hdlss.analysis.targets import build_target
from hdlss.remarks import Remark
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.scales import LINEAR_SCALES
from hdlss.utils.text_format import format_quoted_list

MIN_RATIO, MAX_RATIO = 4, 10  # bound the ratio to the median depth at which a sample has failed
OUTLIER_SD_COUNT = 3  # sets that ratio, in robust standard deviations of the log depth
SD_PER_MAD = 1.4826


def check(state: AnalysisState) -> Iterator[Remark]:
    """Warn of samples whose size factor and total are both far below their level's median."""
    dataset = state.cohort
    depths = [summary.values for summary in state.evidence.summaries if summary.kind == "depth"]
    if dataset.scale not in LINEAR_SCALES or not depths:
        return
    levels = build_target(dataset).levels
    totals = np.array([sample.sum(where=sample > 0, dtype=float) for sample in dataset.values])
    deficits = np.log(_compute_level_medians(depths[0], levels) / depths[0])
    spread = SD_PER_MAD * np.median(np.abs(deficits))
    limit = np.clip(OUTLIER_SD_COUNT * spread, np.log(MIN_RATIO), np.log(MAX_RATIO))
    # In compositional data, a low size factor alone shows only that some feature dominates.
    is_low = (deficits > limit) & (2 * totals < _compute_level_medians(totals, levels))
    if failed := [dataset.samples[i] for i in np.flatnonzero(is_low | (totals == 0))]:
        quantity = "library size" if dataset.scale == "counts" else "overall intensity"
        yield Remark(
            "failed_library",
            f"Some samples may have failed, as their {quantity} is over {np.exp(limit):.0f} times "
            f"lower than that of comparable samples: {format_quoted_list(failed)}. Check them.",
            warning=True,
            values={"samples": failed},
        )


def _compute_level_medians(values: Floats, levels: Ints) -> Floats:
    """Compute, for each sample, the median of `values` in its level."""
    return np.array([np.median(values[levels == k]) for k in range(levels.max() + 1)])[levels]
