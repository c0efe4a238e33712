"""Whether the signal is biological, or due to how the samples were measured.

`summaries` and `columns` supply the candidate confounders, `association` tests them against the
target, `equalization` adjusts for them, and `evidence` tests whether the signal persists.
"""
