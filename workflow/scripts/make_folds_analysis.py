from hdlss.analysis.setup import build_plan
from hdlss.assays.folds import build_shared_plans
from hdlss.jobs.runner import run_job
from hdlss.validation.dataset import AnalysisDataset

with run_job(snakemake) as job:
    if assays := job.params["assays"]:
        datasets = dict(zip(assays, map(AnalysisDataset.load, job.input["assays"]), strict=True))
        plan = build_shared_plans(datasets, job.options)[job.params["assay"]]
    else:
        plan = build_plan(AnalysisDataset.load(job.input["cohort"]), job.options)
    plan.save(job.output["folds"])
