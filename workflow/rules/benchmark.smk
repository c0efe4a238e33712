rule benchmark_method:
    """Cross-validate one method on one data set, on one thread so that CPU times are comparable."""
    input:
        cohort=keyed("results/work/{experiment}/cohort"),
        folds=keyed("results/work/{experiment}/folds.npz"),
    output:
        metrics="results/work/{experiment}/benchmark/{method}-{key}.json",
    log:
        "results/logs/{experiment}/benchmark/{method}-{key}.log",
    conda:
        "../../envs/hdlss.yaml"
    resources:
        mem_mb=get_memory_mb,
        runtime=get_runtime,
    params:
        method="{method}",
        pipelines=get_benchmark_pipelines,
    script:
        "../scripts/benchmark_method.py"


if PLAN.benchmark:

    rule compare_methods:
        """Rank and test the methods across the data sets, and write the tables and the page."""
        input:
            metrics=[path for _, _, path in PLAN.benchmark.results],
            trigger=get_trigger(PLAN.benchmark.marker),
        output:
            **BENCHMARK_FILES,
            marker=PLAN.benchmark.marker,
        log:
            "results/logs/compare_methods.log",
        localrule: True
        conda:
            "../../envs/hdlss.yaml"
        params:
            names=lambda wildcards: [result[:2] for result in PLAN.benchmark.results],
            task=PLAN.benchmark.task,
            seed=PLAN.config["seed"],
        script:
            "../scripts/compare_methods.py"
