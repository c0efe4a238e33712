from hdlss.jobs.runner import run_job
from hdlss.storage.archive import save_object
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.plan import CrossValidationPlan
from hdlss.validation.scores import cross_validate

with run_job(snakemake) as job:
    dataset = AnalysisDataset.load(job.input["cohort"])
    plan = CrossValidationPlan.load(job.input["folds"])
    part, part_count = map(int, job.params["part"].split("-of-"))
    splits = plan.splits[part - 1 :: part_count]
    save_object(cross_validate(dataset, plan, job.pipelines, map, splits), job.output["scores"])
