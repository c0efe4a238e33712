"""The data sets of a plan: how each is read, and its key."""

from dataclasses import dataclass, field
from pathlib import Path

from hdlss.config.experiments import SHIPPED_DATASETS, has_several_labels
from hdlss.config.schema import Config
from hdlss.data.hashes import compute_sha256, is_directory_or_glob
from hdlss.data.sources import (
    FILE_KEYS,
    derive_cohort_names,
    get_input_files,
    get_matrix_paths,
    has_cohorts,
)
from hdlss.errors import ConfigError
from hdlss.jobs.keys import compute_key
from hdlss.utils.paths import PACKAGE_DIRECTORY


@dataclass(frozen=True)
class PlannedDataset:
    name: str
    key: str
    reader_options: Config | None = None  # of a user's files; None for a public data set
    sha256: dict[str, str] = field(default_factory=dict)  # of those files, by role
    is_downloaded: bool = False

    @property
    def keyed_name(self) -> str:
        return f"{self.name}-{self.key}"


class InputFiles:
    """The user's files that keys depend on.

    In another workflow, a rule may have yet to write them. They are then keyed by path, and
    Snakemake tracks their changes.
    """

    def __init__(self, directory: Path, hashes_content: bool) -> None:
        self.directory, self.hashes_content = directory, hashes_content
        self.paths: list[Path] = []

    def compute_digest(self, path: str) -> str:
        """Return what stands for the file at `path` in a key."""
        self.paths.append(self.directory / path)
        return compute_sha256(self.directory / path) if self.hashes_content else path


def plan_user_dataset(
    name: str, experiment: Config, files: InputFiles, code_key: str
) -> PlannedDataset:
    """Plan the reading of the files that `experiment` names."""
    source, config_path = experiment["data"], ["experiments", name, "data"]
    digests = {}
    for role, file in get_input_files(source).items():
        key, path = role.split()[0], files.directory / file
        exists = path.is_file() or (key == "matrix" and is_directory_or_glob(path))
        if files.hashes_content and not exists:
            raise ConfigError([*config_path, key], f"no file {str(path)!r}")
        digests[role] = files.compute_digest(file)
    if isinstance(source.get("samples"), list) and len(get_matrix_paths(source)) == 1:
        raise ConfigError([*config_path, "samples"], "one matrix takes one sheet")
    # With several labels, `filter_classes` selects the classes of each.
    classes = None if has_several_labels(experiment) else experiment.get("classes")
    options = source | {"classes": classes, "covariates": experiment.get("covariates", [])}
    content: list[object] = [
        {key: value for key, value in options.items() if key not in FILE_KEYS},
        digests,
    ]
    if has_cohorts(source):
        content.append(derive_cohort_names([files.directory / m for m in get_matrix_paths(source)]))
    sha256 = digests if files.hashes_content else {}
    return PlannedDataset(name, compute_key(content, code_key), options, sha256)


def plan_public_dataset(name: str, downloads: Config, code_key: str) -> PlannedDataset:
    """Plan a data set of `downloads`, or else one that the package ships."""
    if name in downloads:
        key = compute_key(downloads[name]["sha256"], code_key)
        return PlannedDataset(name, key, is_downloaded=True)
    return PlannedDataset(name, compute_key(hash_shipped_files(name), code_key))


def hash_shipped_files(name: str) -> dict[str, str]:
    """Return the hash of each file of a shipped data set, by file name."""
    directory = SHIPPED_DATASETS.get(name, PACKAGE_DIRECTORY / "data" / name)
    return {path.name: compute_sha256(path) for path in sorted(directory.glob("*.csv*"))}
