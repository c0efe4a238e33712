from hdlss.data.ingestion import read_verified_dataset
from hdlss.data.store import write_dataset
from hdlss.jobs.runner import run_job
from hdlss.study.public import read_public_dataset

with run_job(snakemake) as job:
    if reader_options := job.params["reader_options"]:
        dataset = read_verified_dataset(reader_options, job.params["sha256"])
    else:
        dataset = read_public_dataset(job.params["name"], job.input.get("record"))
    write_dataset(dataset, job.output["dataset"])
