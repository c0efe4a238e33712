import json

import pandas as pd

from hdlss.benchmark.page import write_benchmark
from hdlss.jobs.runner import run_job

with run_job(snakemake) as job:
    table = pd.DataFrame(
        {"dataset": dataset, "method": method, **json.loads(path.read_text())}
        for (dataset, method), path in zip(job.params["names"], job.input["metrics"], strict=True)
    )
    write_benchmark(table, job.params["task"], job.params["seed"], job.output)
