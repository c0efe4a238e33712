from hdlss.data.store import load_dataset
from hdlss.jobs.runner import run_job
from hdlss.validation.dataset import AnalysisDataset

with run_job(snakemake) as job:
    data = load_dataset(job.input["dataset"])
    AnalysisDataset.from_dataset(data, job.options.classes).save(job.output["cohort"])
