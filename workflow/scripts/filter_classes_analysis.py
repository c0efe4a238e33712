from hdlss.analysis.setup import build_dataset
from hdlss.data.multiple_labels import select_label
from hdlss.data.store import load_dataset
from hdlss.jobs.runner import run_job

with run_job(snakemake) as job:
    data = load_dataset(job.input["dataset"])
    if label := job.params["label"]:
        data = select_label(data, *label)
    build_dataset(data, job.options).save(job.output["cohort"])
