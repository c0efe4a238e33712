"""The parts of a prediction's page that depend on the task: a module per task, named after it.

A module defines `VIEW`, its subclass of `contract.TaskView`. Its templates are in
``templates/prediction/<task>/``.
"""
