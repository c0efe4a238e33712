"""One way to time every solver, in this process or another."""

import io
import math
import multiprocessing
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any

import psutil

from benchmarks.settings import SETTINGS

ACCURACY_THRESHOLD = 1e-6
BATCH_SECONDS, MAX_BATCHES, TIME_BUDGET = (
    0.1,
    5,
    2.0,
)  # seconds in a batch, batch count, total seconds

# Takes a call count. Returns their mean time and the last one's output.
Run = Callable[[int], tuple[float, Any]]


class UnavailableError(Exception):
    """A peer is not installed, or it failed."""


class PeerTimeoutError(Exception):
    """A peer was stopped after `args[0]` seconds."""


@dataclass(frozen=True)
class Result:
    seconds: float | None  # None: nothing could be timed
    output: Any = None
    accuracy: float | None = None
    is_lower_bound: bool = False  # it needs more than `seconds`
    note: str = ""


def measure_call(call: Callable[[], Any], accuracy: Callable[[Any], float] | None = None) -> Result:
    """Measure the best time of `call`, and the `accuracy` of its output."""
    run = _wrap_local_call(call)
    return _measure_best_batch(run, _build_result(*run(1), accuracy))


def measure_peer(run: Run, accuracy: Callable[[Any], float] | None = None) -> Result:
    """Measure the best time of a peer's call, or record why it is unavailable."""
    first = _try_run(run, accuracy)
    return (
        first if first.seconds is None or first.is_lower_bound else _measure_best_batch(run, first)
    )


def measure_at_accuracy(
    run_at: Callable[[float], Run], accuracy: Callable[[Any], float], start: int
) -> Result:
    """Time a peer at its loosest tolerance, a power of ten, that is `ACCURACY_THRESHOLD`.

    The search starts at 10^-start. The result's output is the tolerance.
    """
    failing, passing = 0, 25  # exponents known to fall short, and to succeed or to time out
    trials: dict[int, Result] = {}
    exponent = start
    while passing - failing > 1:
        trials[exponent] = trial = _try_run(run_at(10.0**-exponent), accuracy)
        if SETTINGS.verbose:
            print(f"1e-{exponent}: {trial.seconds} s, {trial.accuracy}", file=sys.stderr)
        if trial.seconds is None:
            return trial
        if trial.accuracy is None or trial.accuracy <= ACCURACY_THRESHOLD:
            passing, exponent = exponent, exponent - 1
        else:  # the error falls about as fast as the tolerance, or more slowly
            digits = math.log10(min(trial.accuracy, 1) / ACCURACY_THRESHOLD)
            failing, exponent = exponent, min(exponent + max(1, round(digits)), passing - 1)

    final, tolerance = trials.get(passing), 10.0**-passing
    if final and not final.is_lower_bound:
        final = _measure_best_batch(run_at(tolerance), final)
        return Result(final.seconds, tolerance, final.accuracy, note=f"at {tolerance:.0e}")
    if final:
        note = f"{final.note} at {tolerance:.0e}"
        if failing:
            note += f"; {10.0**-failing:.0e} reaches only {trials[failing].accuracy:.0e}"
        return Result(final.seconds, tolerance, is_lower_bound=True, note=note)
    best = min((trial for trial in trials.values()), key=lambda trial: trial.accuracy)
    return Result(
        best.seconds, tolerance, best.accuracy, True, f"never reaches {ACCURACY_THRESHOLD:.0e}"
    )


def wrap_python_peer(prepare: Callable[[], Callable[[], Any]], timeout: float | None = None) -> Run:
    """Wrap the call that `prepare` returns. Its first run is in a child process, under
    `timeout`.
    """
    has_finished = False

    def run(call_count: int) -> tuple[float, Any]:
        nonlocal has_finished
        try:
            call = prepare()
        except ModuleNotFoundError as error:
            raise UnavailableError("absent") from error

        def run_silently() -> tuple[float, Any]:
            with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
                return _wrap_local_call(call)(call_count)

        timed = (
            run_silently()
            if has_finished
            else _run_in_child(run_silently, timeout or SETTINGS.timeout)
        )
        has_finished = True
        return timed

    return run


def wait_for_response(channel: Any, pid: int, timeout: float) -> None:
    """Wait until `channel` can be read. Kills the process once it has used `timeout` seconds."""
    process = psutil.Process(pid)

    def read_clock() -> float:
        return sum(process.cpu_times()[:2]) if SETTINGS.cpu_clock else time.perf_counter()

    start = read_clock()
    while not wait([channel], timeout=0.1):
        if read_clock() - start > timeout:
            process.kill()
            raise PeerTimeoutError(timeout)


def _wrap_local_call(call: Callable[[], Any]) -> Run:
    clock = time.process_time if SETTINGS.cpu_clock else time.perf_counter

    def run(call_count: int) -> tuple[float, Any]:
        start = clock()
        for _ in range(call_count):
            output = call()
        return (clock() - start) / call_count, output

    return run


def _run_in_child(call: Callable[[], Any], timeout: float) -> Any:
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(call()))
    child.start()
    sender.close()
    try:
        wait_for_response(receiver, child.pid, timeout)
        return receiver.recv()
    except EOFError as error:
        raise UnavailableError("failed") from error
    finally:
        child.join()


def _build_result(seconds: float, output: Any, accuracy: Callable[[Any], float] | None) -> Result:
    return Result(seconds, output, accuracy(output) if accuracy else None)


def _try_run(run: Run, accuracy: Callable[[Any], float] | None) -> Result:
    try:
        return _build_result(*run(1), accuracy)
    except UnavailableError as error:
        return Result(None, note=str(error))
    except PeerTimeoutError as error:
        return Result(error.args[0], is_lower_bound=True, note="timeout")


def _measure_best_batch(run: Run, first: Result) -> Result:
    """Measure the fastest of several batches, since R's clock has millisecond resolution."""
    times, spent, latest = [], first.seconds, first.seconds
    while len(times) < MAX_BATCHES and spent < TIME_BUDGET:
        call_count = math.ceil(BATCH_SECONDS / max(latest, 1e-3))
        latest = run(call_count)[0]
        times.append(latest)
        spent += latest * call_count
    if first.seconds >= BATCH_SECONDS:
        times.append(first.seconds)
    return Result(min(times), first.output, first.accuracy)
