"""Time hdlss beside its peers, and print the ratios as Markdown."""

import argparse
import os
import platform
import time
from importlib import import_module, metadata
from pathlib import Path

from benchmarks.settings import SETTINGS

SUITES = ["fit", "path", "overheads", "sparse", "tuning", "shapes", "study"]
SUITES += ["outcome_fits", "analysis", "commands", "sizes"]
SUITES += ["accuracy", "transfer", "foreign", "verdict"]  # of accuracy, on public cohorts
SUITES += ["outcomes", "several_cohorts"]

METHOD = """\
Times are {clock}, on {threads} thread(s), through public interfaces. Each is the best of up to \
five batches, or a single call if that takes over two seconds. R's are taken inside R, with the \
data in memory. A peer's call is stopped after {timeout:g} s unless its row says otherwise. Its \
ratio is then a lower bound. "At 1e-9" is a peer's loosest tolerance, in powers of ten, that \
reaches an accuracy of 1e-6.

Accuracy is the worst relative excess of the objective, computed from the returned coefficients: \
ours over a dual bound, and a peer's over ours."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"default: {' '.join(SUITES)}")
    parser.add_argument("--threads", type=int, help="for both sides; default: %(default)s")
    parser.add_argument(
        "--cap", dest="timeout", type=float, help="seconds for a peer's call; default: %(default)s"
    )
    parser.add_argument("--verbose", action="store_true", help="show the search for tolerances")
    parser.set_defaults(**vars(SETTINGS))
    options = vars(parser.parse_args())
    suites = options.pop("suites") or SUITES
    if unknown := [name for name in suites if name not in SUITES]:
        parser.error(f"there is no suite {unknown[0]!r}; choose from {', '.join(SUITES)}")
    if options["threads"] < 1 or options["timeout"] <= 0:
        parser.error("--threads and --cap must be above 0")
    vars(SETTINGS).update(options)
    for library in "OMP", "OPENBLAS", "MKL", "RAYON":  # before NumPy loads; R inherits them
        os.environ[f"{library}_NUM_THREADS"] = str(SETTINGS.threads)

    from benchmarks.table import HEADER

    clock = "CPU time" if SETTINGS.cpu_clock else "wall time"
    print(*_describe_machine(), sep="\n", end="\n\n")
    print(METHOD.format(clock=clock, **options))
    for name in suites:
        start, suite = time.perf_counter(), import_module(f"benchmarks.suites.{name}")
        print(f"\n## {suite.__doc__.strip()}\n", flush=True)
        if header := getattr(suite, "HEADER", HEADER):
            print(header, flush=True)
        for row in suite.iter_rows():
            print(row, flush=True)
        print(f"\n`make bench ARGS={name}` took {time.perf_counter() - start:.0f} s.")


def _describe_machine() -> list[str]:
    from threadpoolctl import threadpool_info

    from benchmarks.r import describe_r

    def format_version(package: str) -> str:
        distribution = next(iter(metadata.distributions(name=package)), None)
        return f"{package} {distribution.version if distribution else 'absent'}"

    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = (line.split(": ")[1] for line in lines if line.startswith("model name"))
    blas = next((pool for pool in threadpool_info() if pool["user_api"] == "blas"), None)
    packages = map(format_version, ["hdlss", "numpy", "scikit-learn", "dwd", "gendwd"])
    return [
        f"- {next(models, platform.machine())}, {os.cpu_count()} cores, "
        f"load {os.getloadavg()[0]:.1f} at the start",
        f"- Python {platform.python_version()}"
        + (f" on {blas['internal_api']} {blas['version']}" if blas else "")
        + f": {', '.join(packages)}",
        f"- {describe_r()}",
    ]


if __name__ == "__main__":
    main()
