"""Data sets: reading users' files and data frames, validating them, and the shipped examples."""
