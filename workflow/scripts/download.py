import json
from pathlib import Path

from hdlss.jobs.runner import run_job
from hdlss.study.download import obtain_dataset

with run_job(snakemake) as job:
    name, offline = job.params["dataset"], job.params["offline"]
    record = obtain_dataset(
        dataset=name, data=Path("data"), offline=offline, **job.params["source"]
    )
    job.output["record"].write_text(json.dumps(record, indent=1))
