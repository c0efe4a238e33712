"""Code that tasks share with each other and with the estimators."""
