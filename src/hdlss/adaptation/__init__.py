"""Transfer of a classifier to another laboratory or platform, on plain arrays.

The direction in which the classes differ transfers between cohorts, and the level of each gene does
not. So the values are converted to a `common_scale`, the training samples are summarized in a
`profile`, a `signature` is derived from it on the shared genes, and the class `mixture` of the new
cohort sets the decision boundaries. `routes` combines these.
"""
