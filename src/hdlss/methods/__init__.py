"""The methods, a file each. A file's name is the method's name in the config.

A method's module defines:

``TASKS``, unless it is ``("classification",)``
    The names of the tasks that it can be fitted for.
``PARAMETER``
    What its one tuned value is called, or None.
``INNER_PRODUCTS``
    True if, without a kernel, it ignores rotations and shifts of the samples. The workflow then
    hands it coordinates in their span in place of the genes.
``GRID`` and ``unit(training, **options)``, if it has a parameter
    The default grid, simplest model first, in multiples of a unit that suits the training data.
``fit(training, values, *, <options>)``
    A model for each value, in the order given. The models do not depend on which other values
    are in the list. With no parameter, `values` is ``[None]``. A method that takes the option
    ``balance`` fits the textbook rule unless it is set.

`contract` has the types of `training` and of the models, and `shared` what several methods need.
A wide `training.X` may have single precision, and several methods may share one `training`.
"""

from types import ModuleType

from hdlss.utils import registry


def list_methods() -> list[str]:
    """List the names of all methods, without importing them."""
    return list(registry.list_modules("methods"))


def load_method(name: str) -> ModuleType:
    """Import the module of the method `name`."""
    return registry.load_module("methods", name)
