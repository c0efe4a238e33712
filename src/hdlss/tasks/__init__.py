"""The tasks: what is predicted. Each is a module, whose name is the task's name.

A task's module defines:

``ROLES``
    The columns of the sample sheet that hold the target.
``DEFAULT_METHODS``
    The members of the default blend, as entries of a config's `methods`.
``PANEL_METHOD``
    The method that selects a panel of genes.
``TASK``
    Its subclass of `contract.Task`.

All but the last are literals, which are read without importing NumPy.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hdlss.errors import InputError
from hdlss.utils import registry

if TYPE_CHECKING:
    from hdlss.tasks.contract import Task


def list_tasks() -> list[str]:
    """List the names of all tasks."""
    return list(registry.list_modules("tasks"))


def get_roles(name: str) -> tuple[str, ...]:
    """Return the roles of the sheet columns that hold the target of the task `name`."""
    return registry.read_constant("tasks", name, "ROLES")


def list_target_roles() -> list[str]:
    """List the roles that hold the target of any task."""
    return [role for name in list_tasks() for role in get_roles(name)]


def get_default_methods(name: str) -> dict[str, Any]:
    """Return the config entries of the default methods of the task `name`."""
    return registry.read_constant("tasks", name, "DEFAULT_METHODS")


def find_task_name(roles: Collection[str]) -> str:
    """Find the task whose target is in the columns `roles`. Other roles are ignored.

    >>> find_task_name(["label", "batch"])
    'classification'
    """
    given = [role for role in list_target_roles() if role in roles]
    for name in list_tasks():
        if tuple(given) == get_roles(name):
            return name
    expected = ", or ".join(" with ".join(get_roles(name)) for name in list_tasks())
    found = f"is given as {' and '.join(given)}" if given else "is not given"
    raise InputError(f"the outcome {found}; give exactly one of: {expected}")


def load_task_class(name: str) -> type[Task]:
    """Import the class of the task `name`."""
    return registry.load_module("tasks", name).TASK


def build_task(columns: Mapping[str, Sequence[str]]) -> Task:
    """Build the task whose target is in `columns`, which maps roles to cells."""
    return load_task_class(find_task_name(columns)).from_columns(columns)
