"""Discovery of methods, steps, checks and demos, each a module of its package.

Their source is parsed, not imported, so that a Snakefile need not load NumPy.
"""

import ast
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from hdlss.utils.paths import PACKAGE_DIRECTORY


def list_modules(package: str) -> dict[str, Path]:
    """Return the path of each public module of `package`, such as "methods", by name."""
    paths = sorted(PACKAGE_DIRECTORY.joinpath(*package.split(".")).glob("[!_.]*.py"))
    return {path.stem: path for path in paths if path.stem != "contract"}


def load_module(package: str, name: str) -> ModuleType:
    """Import ``hdlss.<package>.<name>``."""
    return import_module(f"hdlss.{package}.{name}")


def read_keyword_parameters(package: str, name: str, function: str) -> list[str]:
    """Return the names of the keyword-only parameters of a module's `function`."""
    definitions = (
        node for node in _parse_module(package, name) if isinstance(node, ast.FunctionDef)
    )
    definition = next(node for node in definitions if node.name == function)
    return [argument.arg for argument in definition.args.kwonlyargs]


def read_constant(package: str, name: str, variable: str) -> Any:
    """Return a module's constant `variable`, or None. Only a non-literal needs an import."""
    assignments = [
        node for node in _parse_module(package, name) if variable in _find_bound_names(node)
    ]
    try:
        match assignments:
            case []:
                return None
            case [ast.Assign(targets=[ast.Name()], value=value)]:
                return ast.literal_eval(value)
    except ValueError:
        pass
    return getattr(load_module(package, name), variable, None)


@cache
def _parse_module(package: str, name: str) -> list[ast.stmt]:
    return ast.parse(list_modules(package)[name].read_bytes()).body


@cache
def _find_bound_names(statement: ast.stmt) -> set[str]:
    """Return the names that a top-level `statement` imports, assigns or reads."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return set()
    nodes = list(ast.walk(statement))
    imported = {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    return imported | {node.id for node in nodes if isinstance(node, ast.Name)}
