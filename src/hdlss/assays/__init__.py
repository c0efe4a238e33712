"""Several assays of the same samples.

Each assay gets an analysis of its own, with its own scale, checks and gate, on folds that all of
them share (`folds`). Their out-of-fold predictions are then blended (`stacking`, `result`).
"""
