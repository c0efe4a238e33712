from hdlss.jobs.runner import run_job
from hdlss.utils.parallel import WorkerPool
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.plan import CrossValidationPlan
from hdlss.validation.preparation import save_prepared_splits

with run_job(snakemake) as job, WorkerPool(job.threads) as pool:
    dataset = AnalysisDataset.load(job.input["cohort"])
    plan = CrossValidationPlan.load(job.input["folds"])
    save_prepared_splits(dataset, plan, job.params["steps"], job.output["prepared"], pool.map)
