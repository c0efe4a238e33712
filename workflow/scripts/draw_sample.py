from hdlss.jobs.runner import run_job
from hdlss.storage.archive import save_object
from hdlss.study.sampling import draw_subsets
from hdlss.validation.dataset import AnalysisDataset

with run_job(snakemake) as job:
    subsets = draw_subsets(AnalysisDataset.load(job.input["cohort"]), job.options)
    save_object(subsets, job.output["draws"])
