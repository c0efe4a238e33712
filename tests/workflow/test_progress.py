import random
from itertools import pairwise

from snakemake_logger_plugin_hdlss import Progress

SERIAL_RULES = ["aggregate", "figures", "report", "all"]


def test_fraction_never_decreases_when_a_checkpoint_adds_jobs():
    for seed in range(20):
        rng = random.Random(seed)
        progress = Progress({"evaluate": 30, **dict.fromkeys(SERIAL_RULES, 1), "total": 34})
        checkpoint, added_count, fractions = rng.randrange(30), rng.randrange(100), [0]
        for index, rule in enumerate(["evaluate"] * (30 + added_count) + SERIAL_RULES):
            progress.total_count += added_count * (index == checkpoint)
            progress.finish_job(rule)
            fractions.append(progress.fraction)
        assert all(before < after for before, after in pairwise(fractions))
        assert abs(fractions[-1] - 1) < 1e-9


def test_fraction_reserves_time_for_the_studys_serial_jobs():
    progress = Progress({"evaluate": 160, **dict.fromkeys(SERIAL_RULES, 1), "total": 164})
    for _ in range(160):
        progress.finish_job("evaluate")
    assert 0.8 < progress.fraction < 0.9
