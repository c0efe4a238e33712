import json

from hdlss.benchmark.scoring import assess_method
from hdlss.jobs.runner import run_job
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.plan import CrossValidationPlan

with run_job(snakemake) as job:
    dataset = AnalysisDataset.load(job.input["cohort"])
    plan = CrossValidationPlan.load(job.input["folds"])
    row = assess_method(dataset, plan, job.pipelines, job.params["method"])
    job.output["metrics"].write_text(json.dumps(row))
