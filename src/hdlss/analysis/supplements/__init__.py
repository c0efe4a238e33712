"""Supplementary tables of an analysis, which answer a reviewer's questions.

`learning_curve`, `signatures` and `gene_sets` are optional stages. `subgroups`, and the calibration
and decision curve in `tasks`, need only the out-of-fold predictions. `tables` gathers them all.
"""
