"""Helpers that several layers share and that know nothing of the analysis."""
