from hdlss.jobs.runner import run_job
from hdlss.storage.archive import load_object
from hdlss.study.sampling import build_subset_plan
from hdlss.validation.dataset import AnalysisDataset

with run_job(snakemake) as job:
    dataset, draws = AnalysisDataset.load(job.input["cohort"]), load_object(*job.input["draws"])
    build_subset_plan(dataset, draws, job.options, job.params["nested"]).save(job.output["folds"])
