"""The files of a directory or glob, and the sample names that they imply."""

import glob
import re
from collections import defaultdict
from os.path import commonpath
from pathlib import Path

from hdlss.data.readers import limits
from hdlss.data.readers.exports import load_exports
from hdlss.errors import InputError
from hdlss.utils.text_format import escape_unprintable

_DEPTHS = ("*", "*/*", "*/*/*")
_NO_SAMPLE = ("readme", "manifest", "annotations", "md5", "license")
_NO_TABLE = {
    *(".log", ".out", ".summary", ".json", ".md", ".html", ".pdf", ".png", ".md5", ".parcel"),
    *(".bam", ".bai", ".sam", ".fastq", ".fq", ".sh", ".py", ".r", ".tar"),
}


def list_matrix_files(matrix: Path) -> list[Path]:
    """List the files of `matrix` by their names alone, so that they can be hashed before
    reading.
    """
    if matrix.is_dir():
        files = _list_sample_files(matrix)
    else:
        found = map(Path, sorted(glob.glob(str(matrix), recursive=True)))  # noqa: PTH207
        files = [
            f for path in found for f in (_list_sample_files(path) if path.is_dir() else [path])
        ]
    if not files:
        problem = "is a directory without tables" if matrix.is_dir() else "matches no file"
        raise InputError(f"{escape_unprintable(str(matrix))} {problem}")
    limits.check_limit(escape_unprintable(str(matrix)), len(files), limits.MAX_SAMPLES, "files")
    return files


def strip_compression_suffix(path: Path) -> str:
    """Return the file name of `path` without a suffix such as '.gz'."""
    return re.sub(r"(?i)\.(?:gz|bz2|xz|zst|zip)$", "", path.name)


def derive_sample_name(path: Path) -> str:
    """Name a sample after its file or, if an export's file name is fixed, its directory."""
    return (
        _strip_export_suffix(strip_compression_suffix(path)).split(".")[0]
        or path.resolve().parent.name
    )


def _strip_export_suffix(name: str) -> str:
    for suffix in (export.files for export in load_exports() if export.files):
        if name.endswith(suffix):
            return name.removesuffix(suffix).rstrip("._-")
        if name.startswith(f"{suffix.partition('.')[0]}."):  # such as quant.genes.sf
            return ""
    return name


def derive_sample_name_candidates(files: list[Path]) -> list[list[str]]:
    """Return alternative lists of sample names for `files`, the simplest first."""
    name_parts = [_strip_export_suffix(strip_compression_suffix(path)).split(".") for path in files]
    while min(map(len, name_parts)) > 1 and len({w[-1] for w in name_parts}) == 1:
        name_parts = [w[:-1] for w in name_parts]
    stems = [".".join(w) for w in name_parts]
    relative = get_relative_paths(files)
    directories = [path.absolute().parent.name for path in files]
    return [stems, [Path(path).parts[0] for path in relative], directories, relative]


def get_relative_paths(files: list[Path]) -> list[str]:
    root = commonpath([path.absolute().parent for path in files])
    return [str(path.absolute().relative_to(root)) for path in files]


def _list_sample_files(directory: Path) -> list[Path]:
    """List the files named like a known export's, or else those with the commonest extension."""
    levels = [
        sorted(
            path
            for path in directory.glob(depth)
            if path.is_file()
            and not any(
                part.startswith((".", "~$", "__")) for part in path.relative_to(directory).parts
            )
        )
        for depth in _DEPTHS
    ]
    for suffix in (export.files.lower() for export in load_exports() if export.files):
        if found := [
            f
            for level in levels
            for f in level
            if strip_compression_suffix(f).lower().endswith(suffix)
        ]:
            return found
    best: list[Path] = []
    for level in levels:
        by_extension = defaultdict(list)
        for path in level:
            extension = Path(strip_compression_suffix(path)).suffix.lower()
            if extension not in _NO_TABLE and not path.name.lower().startswith(_NO_SAMPLE):
                by_extension[extension].append(path)
        if len(best := max([best, *by_extension.values()], key=len)) > 2:
            break
    return best
