"""The measurement scales, with their display names."""

SCALES = {
    "counts": "counts",
    "intensities": "raw intensities",
    "log": "log values",
    "ct": "Ct values",
}
LINEAR_SCALES = ("counts", "intensities")  # amounts, as opposed to their logarithms
