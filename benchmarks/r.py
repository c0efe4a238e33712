"""Calls to the functions of peers.R, in an R process that outlives them."""

import json
import shutil
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.settings import SETTINGS
from benchmarks.timing import PeerTimeoutError, Run, UnavailableError, wait_for_response


class RPeer:
    """A function of peers.R and its arguments. Matrices travel in files, outside the timing."""

    def __init__(self, name: str, timeout: float | None = None, **arguments: Any) -> None:
        self.directory = TemporaryDirectory()
        self.timeout = timeout or SETTINGS.timeout
        self.request = {
            "name": name,
            "directory": self.directory.name,
            "cpu_clock": SETTINGS.cpu_clock,
            "arguments": {},
            "matrices": {},
        }
        for key, value in arguments.items():
            if np.ndim(value) == 2:
                np.ascontiguousarray(value.T, float).tofile(Path(self.directory.name, key))
                self.request["matrices"][key] = value.shape
            else:
                self.request["arguments"][key] = np.asarray(value).tolist()

    def run(self, **extra_arguments: Any) -> Run:
        """Return a callable that runs the peer with `extra_arguments` and outputs a dict of
        matrices.
        """
        arguments = self.request["arguments"] | extra_arguments

        def run(loops: int) -> tuple[float, dict[str, np.ndarray]]:
            response = _send_request(
                self.request | {"arguments": arguments, "loops": loops}, self.timeout
            )
            return response["seconds"], {
                key: np.fromfile(Path(self.directory.name, f"{key}.out")).reshape(shape, order="F")
                for key, shape in response["shapes"].items()
            }

        return run


def describe_r() -> str:
    """Describe R's version and BLAS, and the version of each of its packages."""
    try:
        return _send_request(None, SETTINGS.timeout)["about"]
    except UnavailableError:
        return "R with jsonlite is absent"


@cache
def _start_process() -> subprocess.Popen:
    if not shutil.which("Rscript"):
        raise UnavailableError("absent")
    driver, pipe = Path(__file__).with_name("peers.R"), subprocess.PIPE
    return subprocess.Popen(["Rscript", "--vanilla", driver], stdin=pipe, stdout=pipe, bufsize=0)


def _send_request(request: dict[str, Any] | None, timeout: float) -> dict[str, Any]:
    process = _start_process()
    try:
        process.stdin.write(json.dumps(request).encode() + b"\n")
        response = json.loads(process.stdout.readline())
        if "started" in response:
            wait_for_response(process.stdout, process.pid, timeout)
            response = json.loads(process.stdout.readline())
    except (PeerTimeoutError, BrokenPipeError, json.JSONDecodeError) as error:
        process.wait()
        _start_process.cache_clear()
        raise error if isinstance(error, PeerTimeoutError) else UnavailableError("failed") from None
    if "unavailable" in response:
        raise UnavailableError(response["unavailable"])
    return response
