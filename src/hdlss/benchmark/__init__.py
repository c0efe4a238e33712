"""`hdlss benchmark`: methods compared across data sets, each on the folds of its analysis."""
