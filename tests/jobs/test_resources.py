import re

import numpy as np
from workflow_support import Study

from hdlss.jobs.resources import estimate_memory_mb, estimate_runtime_minutes, estimate_size_mb


def test_requests_grow_with_the_data_and_on_a_retry(tmp_path):
    (tmp_path / "cohort").mkdir()
    np.save(tmp_path / "cohort" / "values.npy", np.zeros(500_000))
    assert round(estimate_size_mb([tmp_path / "cohort"])) == 4
    for request in (estimate_memory_mb, estimate_runtime_minutes):
        assert request(1000, 1) > 2 * request(4, 1)
        assert request(1000, 3) == 4 * request(1000, 1)


def test_request_follows_inputs_made_in_the_same_run(tmp_path):
    experiment = {"data": "srbct", "methods": {"mdp": {}}}
    study = Study(tmp_path, run=["one"], study_report=False, experiments={"one": experiment})
    request = re.search(r"rule evaluate:.*?mem_mb=(\d+)", study.run().log, re.DOTALL)
    matrix = 83 * 2308 * 8 / 1e6
    assert int(request[1]) >= estimate_memory_mb(matrix, 1) > estimate_memory_mb(0, 1)
