import os
from importlib import import_module, invalidate_caches

import pytest

from hdlss.utils import registry

# Tests run in parallel, so each keeps to one BLAS thread.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture
def add_member(tmp_path, monkeypatch):
    """Return a function that adds a module to a package such as "steps" for one test."""

    def add(package, name, source):
        (path := tmp_path / f"{name}.py").write_text(source)
        module, files = import_module(f"hdlss.{package}"), registry.list_modules
        monkeypatch.setattr(module, "__path__", [*module.__path__, str(tmp_path)])
        monkeypatch.setattr(
            registry, "list_modules", lambda p: files(p) | ({name: path} if p == package else {})
        )
        invalidate_caches()
        return name

    return add


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
