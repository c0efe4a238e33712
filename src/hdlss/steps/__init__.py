"""Preprocessing steps. A module's name is the step's name in the config.

A step's module defines ``fit(training, *, <options>)``, which learns from the `contract.Samples` of
one training part and returns a `contract.Step`. Cross-validation fits the steps anew in every
split, a model stores them, and both call the same `apply`.
"""
