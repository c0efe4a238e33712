from hdlss.jobs.runner import run_job

with run_job(snakemake) as job:
    [pipeline] = job.pipelines
    if simulation := job.params["simulation"]:
        from hdlss.study.replicates import score_simulation

        scores = score_simulation(pipeline, **simulation)
    else:
        from hdlss.utils.parallel import WorkerPool
        from hdlss.validation.dataset import AnalysisDataset
        from hdlss.validation.plan import CrossValidationPlan
        from hdlss.validation.preparation import load_prepared_splits
        from hdlss.validation.scores import merge_scores, score_split

        dataset = AnalysisDataset.load(job.input["cohort"])
        plan = CrossValidationPlan.load(job.input["folds"])
        splits = load_prepared_splits(dataset, plan, job.input["prepared"])
        with WorkerPool(job.threads) as pool:
            [scores] = merge_scores(
                pool.map(lambda split: score_split(pipeline, split, plan), splits)
            )
    scores.save(job.output["scores"])
