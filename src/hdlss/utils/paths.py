"""The directories of the package and of its bundled workflow."""

from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; a checkout has it at its top.
BUNDLE_DIRECTORY = (
    PACKAGE_DIRECTORY / "bundle"
    if (PACKAGE_DIRECTORY / "bundle").is_dir()
    else PACKAGE_DIRECTORY.parents[1]
)
