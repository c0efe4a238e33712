"""Serialization of dataclasses as a NumPy archive of plain arrays, one of which is JSON.

Loading executes no code from the file. A defect of the file raises `DamagedArchiveError`, and
any other exception is a defect of hdlss.
"""

import hashlib
import json
import math
import zlib
from collections.abc import Iterator
from dataclasses import MISSING, fields
from importlib import import_module
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, ClassVar, Self, get_args, get_origin
from zipfile import BadZipFile, ZipFile

import numpy as np

from hdlss.utils.arrays import Floats, Ints, Mask
from hdlss.utils.paths import PACKAGE_DIRECTORY

METADATA_KEY = "about"
type Arrays = dict[str, np.ndarray]

_CLASS_BY_KIND: dict[str, type[Stored]] = {}
_PACKAGES_WITH_KINDS = ("steps", "methods", "model", "tasks", "validation", "analysis")
_DTYPE_KINDS = ((Floats, "f"), (Ints, "iu"), (Mask, "b"))
# What zipfile, NumPy and json raise on malformed bytes. RuntimeError covers an encrypted member,
# an unsupported compression and excessive nesting.
_PARSER_ERRORS = (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


class Stored:
    """Base class of a dataclass that can be saved.

    Its fields hold arrays, numbers, text, other such objects, and lists and dicts of those. A class
    that may occur in a model file declares its `kind`, and never changes that or its field names.
    A field of the type ``Annotated[Floats, "classes genes"]`` has two axes, and axes of one name
    must have the same length throughout the object.
    """

    kind_name: ClassVar[str]

    def __init_subclass__(cls, kind: str | None = None) -> None:
        cls.kind_name = kind or f"{cls.__module__}.{cls.__qualname__}"
        _CLASS_BY_KIND[cls.kind_name] = cls

    def check(self) -> None:
        """Validate the loaded fields with `require`."""

    def save(self, path: Path) -> None:
        """Write this object to `path`."""
        save_object(self, path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read the object that `save` wrote to `path`."""
        return load_object(path)


class DamagedArchiveError(ValueError):
    """The file is not an archive, or its content is inconsistent."""


class UnknownKindError(ValueError):
    """The file holds a kind, a field or a format that this release does not define."""


class _Record(dict[str, Any]):
    """A mapping read from a file, in which an absent key means damage."""

    def __missing__(self, key: str) -> Any:
        raise DamagedArchiveError(f"{key!r} is absent")


def save_object(value: Any, path: Path) -> None:
    """Write `value`, a `Stored` object or a list or dict of them, to `path`."""
    write_archive(path, *encode_object(value))


def load_object(path: Path) -> Any:
    """Read the value that `save_object` wrote to `path`."""
    return decode_object(*read_archive(path))


def require(condition: Any, message: str) -> None:
    """Raise `DamagedArchiveError` with `message` unless `condition` holds."""
    if not condition:
        raise DamagedArchiveError(message)


def encode_object(value: Any) -> tuple[Any, Arrays]:
    """Split `value` into a JSON description and its arrays, named by their dotted paths."""
    arrays: Arrays = {}

    def describe_node(node: Any, path: str) -> Any:
        if isinstance(node, np.ndarray):
            arrays[path.removeprefix(".")] = node
            return {"array": path.removeprefix(".")}
        if isinstance(node, Stored):
            values = {f.name: getattr(node, f.name) for f in fields(node)}  # type: ignore[arg-type]
            described = {name: describe_node(v, f"{path}.{name}") for name, v in values.items()}
            return {"kind": node.kind_name, "fields": described}
        if isinstance(node, dict):  # keys may be users' text, so array names use their index
            items = enumerate(node.items())
            return {"items": {key: describe_node(v, f"{path}.{i}") for i, (key, v) in items}}
        if isinstance(node, list | tuple):
            if all(type(item) is str for item in node):
                return node
            return [describe_node(item, f"{path}.{i}") for i, item in enumerate(node)]
        return node.item() if isinstance(node, np.generic) else node

    return describe_node(value, ""), arrays


def decode_object(description: Any, arrays: Arrays) -> Any:
    """Rebuild and validate the value that `encode_object` split into `description` and `arrays`."""
    match description:
        case list():
            return [x if type(x) is str else decode_object(x, arrays) for x in description]
        case {"array": str(name)}:
            return arrays[name]
        case {"items": dict(items)}:
            return {key: decode_object(item, arrays) for key, item in items.items()}
        case {"kind": str(kind), "fields": dict(items)}:
            values = {name: decode_object(item, arrays) for name, item in items.items()}
            return _build_stored(_resolve_kind(kind), values)
    require(not isinstance(description, dict), "an object has no kind")
    return description


def compute_checksum(description: Any, arrays: Arrays) -> str:
    """Compute the SHA-256 of `description` and of the names, layouts and values of `arrays`."""
    digest = hashlib.sha256(json.dumps(description).encode())
    for name, array in sorted(arrays.items()):
        digest.update(json.dumps([name, array.dtype.str, array.shape]).encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def write_archive(path: Path, metadata: Any, arrays: Arrays, compressed: bool = False) -> None:
    """Write `arrays`, and `metadata` as JSON, to the archive `path`."""
    text = np.frombuffer(json.dumps(metadata).encode(), np.uint8)
    with path.open("wb") as file:
        savez: Any = np.savez_compressed if compressed else np.savez
        savez(file, allow_pickle=False, **{METADATA_KEY: text}, **arrays)


def read_archive(path: Path, max_bytes: float = math.inf) -> tuple[Any, Arrays]:
    """Read the metadata and the arrays of `path`, which may unpack to at most `max_bytes`.

    No array is allocated unless its member is as large as its header declares.
    """
    arrays = _Record()
    try:
        with ZipFile(path) as archive:
            entries = archive.infolist()
            require(sum(entry.file_size for entry in entries) <= max_bytes, "it is too large")
            for entry in entries:
                require(entry.header_offset >= 0, "a member starts before the file")
                with archive.open(entry) as member:
                    require(np.lib.format.read_magic(member) == (1, 0), "a header is too long")
                    shape, _, dtype = np.lib.format.read_array_header_1_0(member)
                    declared_size = math.prod(shape) * max(dtype.itemsize, 1)
                    require(declared_size <= entry.file_size, "an array is truncated")
                    member.seek(0)
                    arrays[entry.filename.removesuffix(".npy")] = np.lib.format.read_array(member)
        metadata = json.loads(arrays[METADATA_KEY].tobytes(), object_hook=_Record)
    except _PARSER_ERRORS as error:
        raise DamagedArchiveError(str(error)) from error
    del arrays[METADATA_KEY]
    return metadata, arrays


def _resolve_kind(kind: str) -> Any:
    """Return the class that declares `kind`, importing modules until one does."""
    module_names = _iter_candidate_modules(kind)
    while kind not in _CLASS_BY_KIND:
        if (module_name := next(module_names, None)) is None:
            raise UnknownKindError(kind)
        import_module(module_name)
    return _CLASS_BY_KIND[kind]


def _iter_candidate_modules(kind: str) -> Iterator[str]:
    """Yield the modules that may declare `kind`, first those that its name refers to."""
    paths = (
        path
        for name in _PACKAGES_WITH_KINDS
        for path in (PACKAGE_DIRECTORY / name).rglob("[!_.]*.py")
    )
    names = [
        ".".join(path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts) for path in paths
    ]
    yield from sorted(names, key=lambda n: not (n.endswith(f".{kind}") or kind.startswith(f"{n}.")))


def _build_stored(cls: Any, values: dict[str, Any]) -> Stored:
    """Instantiate `cls` from `values`, after validating their names, types and shapes."""
    if unknown_names := values.keys() - {field.name for field in fields(cls)}:
        raise UnknownKindError(f"{cls.kind_name}.{min(unknown_names)}")
    axis_lengths: dict[str, int] = {}
    for field in fields(cls):
        if field.name not in values:
            has_default = field.default is not MISSING or field.default_factory is not MISSING
            require(has_default, f"{field.name} is absent")
            continue
        value, is_annotated = values[field.name], get_origin(field.type) is Annotated
        declared_type, axes = get_args(field.type) if is_annotated else (field.type, "")
        require(_matches_type(value, declared_type), f"{field.name} has the wrong type")
        if axes:
            shape = value.shape if isinstance(value, np.ndarray) else (len(value),)
            require(len(shape) == len(axes.split()), f"{field.name} has the shape {shape}")
            for axis, length in zip(axes.split(), shape, strict=True):
                expected = int(axis) if axis.isdecimal() else axis_lengths.setdefault(axis, length)
                require(length == expected, f"{field.name} has the shape {shape}")
    stored = cls(**values)
    stored.check()
    return stored


def _matches_type(value: Any, declared_type: Any) -> bool:
    """Test `value` against `declared_type`. A type that is not listed here accepts any value.

    The array aliases are compared by equality, so how NumPy parameterizes them is irrelevant.
    """
    for alias, dtype_kinds in _DTYPE_KINDS:
        if declared_type == alias:
            return isinstance(value, np.ndarray) and value.dtype.kind in dtype_kinds
    if isinstance(declared_type, UnionType):
        return any(_matches_type(value, option) for option in get_args(declared_type))
    if declared_type is float:
        return isinstance(value, int | float)
    if declared_type == list[str]:
        return isinstance(value, list) and all(type(item) is str for item in value)
    cls = get_origin(declared_type) or declared_type
    if cls in (int, str, bool, list, dict, type(None), *_CLASS_BY_KIND.values()):
        return isinstance(value, cls)
    return True
