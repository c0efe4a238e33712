from hdlss.analysis.stages import run_stage
from hdlss.jobs.runner import run_job
from hdlss.storage.archive import save_object
from hdlss.utils.parallel import WorkerPool
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.plan import CrossValidationPlan
from hdlss.validation.scores import load_scores

with run_job(snakemake) as job, WorkerPool(job.threads) as pool:
    results = run_stage(
        job.params["stage"],
        job.options,
        dataset=AnalysisDataset.load(job.input["cohort"]),
        plan=CrossValidationPlan.load(job.input["folds"]),
        pipelines=job.pipelines,
        scores=load_scores(job.input["scores"]),
        map_function=pool.map,
    )
    save_object(results, job.output["results"])
