"""Keys: short hashes of everything that a result depends on.

A result's key is part of its path, so its freshness depends on neither timestamps nor Snakemake's
metadata.
"""

import ast
import hashlib
import json
import sys
import tokenize
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, NamedTuple

from hdlss.data.hashes import compute_sha256
from hdlss.utils import registry
from hdlss.utils.paths import PACKAGE_DIRECTORY
from hdlss.validation.pipeline import CUSTOM, PipelineSpec, Steps

KEY_LENGTH = 10
# No result depends on these modules, although every script imports them.
UNKEYED_MODULES = {PACKAGE_DIRECTORY / name for name in ("jobs/runner.py", "__init__.py")}
# A config selects members of these packages by name, and only the selected ones are keyed.
SELECTABLE_PACKAGES = {"methods", "steps", "study.demos", "analysis.stages"}
# The distribution of each top-level module whose version can change a number.
NUMERICAL_LIBRARIES = {
    "cvxpy": "cvxpy",
    "numba": "numba",
    "numpy": "numpy",
    "pandas": "pandas",
    "pyarrow": "pyarrow",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
}


class ModuleSummary(NamedTuple):
    key: str  # of the module's code and of the data files in its package
    dependencies: list[Path]  # the modules that it imports, or loads through the registry
    libraries: set[str]  # the distributions of the numerical libraries that it imports


def compute_key(*parts: Any) -> str:
    """Hash JSON-serializable `parts`, ignoring the order of dict entries."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:KEY_LENGTH]


@cache
def compute_code_key(*paths: Path) -> str:
    """Hash the Python files at `paths`, their dependencies and their libraries' versions."""
    summaries = [summarize_module(path) for path in find_dependencies(*paths)]
    libraries = {library for summary in summaries for library in summary.libraries}
    versions = {library: read_version(library) for library in libraries}
    return compute_key(sorted(summary.key for summary in summaries), versions)


def compute_steps_key(steps: Steps) -> str:
    """Hash the options and the code of `steps`."""
    modules = registry.list_modules("steps")
    return compute_key(steps, compute_code_key(*(modules[name] for name, _ in steps)))


def compute_pipeline_key(pipeline: PipelineSpec) -> str:
    """Hash the settings and the code of `pipeline`, but not its name."""
    modules = [registry.list_modules("methods")[pipeline.method]]
    if pipeline.method == CUSTOM:
        modules += _find_classifier_module(pipeline.options["classifier"])
    settings = pipeline.method, pipeline.grid, pipeline.units, pipeline.options
    return compute_key(settings, compute_code_key(*modules), compute_steps_key(pipeline.steps))


def compute_templates_key() -> str:
    """Hash the templates of all pages."""
    paths = sorted(path for path in PACKAGE_DIRECTORY.glob("*/templates/**/*") if path.is_file())
    return compute_key(*map(compute_sha256, paths))


def find_dependencies(*paths: Path) -> set[Path]:
    """Return `paths` and the modules that they depend on, transitively."""
    visited, pending = set(), list(paths)
    while pending:
        if (path := pending.pop()) not in visited:
            visited.add(path)
            pending.extend(summarize_module(path).dependencies)
    return visited


@cache
def summarize_module(path: Path) -> ModuleSummary:
    """Hash a module's tokens, which unlike its syntax tree are the same in every Python release."""
    statements = list(_read_statements(path))
    imports = [
        name
        for tokens in statements
        if tokens[0] in ("import", "from")
        for name in _list_imported_names(ast.parse(" ".join(tokens)).body[0])
    ]
    dependencies = [module for name in imports for module in _resolve_import(name, path)]
    if Path(registry.__file__) in dependencies:
        dependencies += _find_registry_modules(statements, path)
    return ModuleSummary(
        compute_key(statements, _hash_data_files(path.parent)),
        [module for module in dependencies if module not in UNKEYED_MODULES],
        {NUMERICAL_LIBRARIES.get(name.partition(".")[0], "") for name in imports} - {""},
    )


@cache
def read_version(distribution: str) -> str | None:
    """Return the installed version, or None where only the jobs' conda environment has it."""
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def _read_statements(path: Path) -> Iterator[list[str]]:
    """Yield the tokens of each logical line and indentation, without comments and docstrings."""
    line: list[tokenize.TokenInfo] = []
    with tokenize.open(path) as file:
        for token in tokenize.generate_tokens(file.readline):
            if token.type in (tokenize.INDENT, tokenize.DEDENT):
                yield [tokenize.tok_name[token.type]]
            elif token.type == tokenize.NEWLINE:
                if any(each.type != tokenize.STRING for each in line):
                    yield [each.string for each in line]
                line = []
            elif token.type not in (tokenize.COMMENT, tokenize.NL):
                line.append(token)


def _list_imported_names(statement: ast.stmt) -> list[str]:
    """Return the dotted names that may be modules. Relative ones keep their leading dots."""
    if isinstance(statement, ast.Import):
        return [alias.name for alias in statement.names]
    assert isinstance(statement, ast.ImportFrom)
    parent = "." * statement.level + (statement.module or "")
    separator = "." if statement.module else ""
    return [parent, *(f"{parent}{separator}{alias.name}" for alias in statement.names)]


def _resolve_import(name: str, importer: Path) -> list[Path]:
    """Return the file of the module `name`, if that is relative or belongs to hdlss."""
    if level := len(name) - len(name.lstrip(".")):
        return _find_module(importer.absolute().parents[level - 1], name[level:])
    is_own = name.partition(".")[0] == PACKAGE_DIRECTORY.name
    return _find_module(PACKAGE_DIRECTORY.parent, name) if is_own else []


@cache
def _find_module(root: Path, name: str) -> list[Path]:
    path = root.joinpath(*name.split("."))
    return [file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()]


def _find_registry_modules(statements: list[list[str]], path: Path) -> list[Path]:
    """Return the members of the packages that a user of the registry names or initializes."""
    names = {token[1:-1] for tokens in statements for token in tokens if token.startswith('"')}
    if path.name == "__init__.py" and path.is_relative_to(PACKAGE_DIRECTORY):
        names.add(".".join(path.parent.relative_to(PACKAGE_DIRECTORY).parts))
    packages = (
        PACKAGE_DIRECTORY.joinpath(*name.split("."))
        for name in names - SELECTABLE_PACKAGES
        if all(map(str.isidentifier, name.split(".")))
    )
    patterns = "*.py", "*/__init__.py"
    return [file for package in packages for pattern in patterns for file in package.glob(pattern)]


@cache
def _hash_data_files(directory: Path) -> list[str]:
    """Hash the files in a subpackage of hdlss that are neither code nor documentation."""
    if PACKAGE_DIRECTORY not in directory.parents:
        return []
    files = sorted(path for path in directory.glob("[!.]*.*") if path.is_file())
    return [compute_sha256(path) for path in files if path.suffix not in (".py", ".md")]


def _find_classifier_module(dotted_path: str) -> list[Path]:
    """Return the file that defines a user's classifier, if it can be found without an import."""
    search_path, origin = [*sys.path, "."], None
    for name in dotted_path.split(".")[:-1]:
        if (spec := PathFinder.find_spec(name, search_path)) is None:
            break
        search_path, origin = list(spec.submodule_search_locations or []), spec.origin
    return [Path(origin)] if origin and origin.endswith(".py") else []
