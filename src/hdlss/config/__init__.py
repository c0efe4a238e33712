"""Parsing and validation of a config, for `analyze` and the workflow alike."""
