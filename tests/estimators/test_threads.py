"""A fit leaves every thread pool as it found it."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from hdlss import DWD
from hdlss.errors import InputError

X, Y = np.random.default_rng(0).normal(size=(40, 200)), np.arange(40) % 2


def get_blas_threads():
    pools = (pool for pool in threadpool_info() if re.search(r"/(num|sci)py\b", pool["filepath"]))
    return sorted(pool["num_threads"] for pool in pools)


@pytest.fixture
def use_two_threads():
    with threadpool_limits(2, "blas"):
        yield


def test_fit_limits_one_blas(use_two_threads):
    class RecordingDWD(DWD):
        def _set_fitted_attributes(self, *arguments):
            self.thread_counts = get_blas_threads()

    if get_blas_threads() != [2, 2]:
        pytest.skip("NumPy and SciPy do not each bring a BLAS")
    assert RecordingDWD().fit(X, Y).thread_counts == [1, 2]


def test_concurrent_and_failed_fits_restore_thread_limits(use_two_threads):
    before = get_blas_threads()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: DWD().fit(X, Y), range(40)))
    with pytest.raises(InputError):
        DWD(lam=-1).fit(X, Y)
    assert get_blas_threads() == before


@pytest.mark.slow
def test_fit_leaves_thread_limits_available_to_other_threads():
    script = """
import threading, hdlss, threadpoolctl
def print_limits():
    with threadpoolctl.threadpool_limits(1, "blas"):
        pools = threadpoolctl.ThreadpoolController().select(user_api="blas").info()
        print({pool["num_threads"] for pool in pools})
hdlss.DWD().fit([[0.0], [1.0]], [0, 1])
thread = threading.Thread(target=print_limits)
thread.start()
thread.join()
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert (
        subprocess.check_output([sys.executable, "-c", script], env=environment).strip() == b"{1}"
    )
