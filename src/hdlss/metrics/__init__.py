"""Performance metrics with confidence intervals, and comparisons of methods."""
