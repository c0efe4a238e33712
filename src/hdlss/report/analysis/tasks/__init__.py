"""The parts of the page that depend on the task: a module per task, named after it.

A module defines `VIEW`, its subclass of `contract.TaskView`. Its templates are in
``templates/analysis/<task>/``, and its figures are declared in `analysis.files`.
"""
