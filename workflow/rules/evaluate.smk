rule prepare:
    """Fit each split's steps on its training set, and compute its Gram matrix."""
    input:
        cohort=keyed("results/work/{experiment}/cohort"),
        folds=keyed("results/work/{experiment}/folds.npz"),
    output:
        prepared=directory("results/work/{experiment}/prepared/{key}"),
    log:
        "results/logs/{experiment}/prepare-{key}.log",
    conda:
        "../../envs/hdlss.yaml"
    threads: min(max(get_core_count() // len(PLAN.requested), 1), MAX_THREADS)
    resources:
        mem_mb=get_memory_mb,
        runtime=get_runtime,
    params:
        steps=lambda wildcards: sort_keys(get_experiment(wildcards).steps_by_key[wildcards.key]),
    script:
        "../scripts/prepare.py"


rule evaluate:
    """Score the held-out samples of every split with one method, at one value or a whole grid."""
    input:
        unpack(get_prepared_data),
    output:
        scores="results/work/{experiment}/scores/{method}/{job}.npz",
    log:
        "results/logs/{experiment}/{method}/{job}.log",
    group:
        get_evaluate_group
    conda:
        "../../envs/hdlss.yaml"
    threads: get_evaluate_threads
    resources:
        mem_mb=get_memory_mb,
        runtime=get_runtime,
    params:
        pipelines=lambda wildcards: sort_keys([get_evaluated_pipeline(wildcards)]),
        simulation=get_simulation,
    script:
        "../scripts/evaluate.py"


rule evaluate_together:
    """Score a part of the splits with all methods, which then preprocess each split only once."""
    input:
        cohort=keyed("results/work/{experiment}/cohort"),
        folds=keyed("results/work/{experiment}/folds.npz"),
    output:
        scores="results/work/{experiment}/together/{key}/{scatteritem}.npz",
    log:
        "results/logs/{experiment}/evaluate_together-{key}-{scatteritem}.log",
    priority: 1
    conda:
        "../../envs/hdlss.yaml"
    resources:
        mem_mb=get_memory_mb,
        runtime=get_runtime,
    params:
        pipelines=get_pipelines,
        part="{scatteritem}",
    script:
        "../scripts/evaluate_together.py"


# The same for several cohorts, where each split leaves out a cohort or tunes for one.
use rule evaluate_together as hold_out_cohort with:
    output:
        scores="results/work/{experiment}/cohorts/{key}/{scatteritem}.npz",
    log:
        "results/logs/{experiment}/hold_out_cohort-{key}-{scatteritem}.log",


rule demonstrate:
    """Run an experiment that is not a comparison of methods."""
    output:
        tables=directory("results/work/{experiment}/tables"),
    log:
        "results/logs/{experiment}/demonstrate.log",
    priority: 1
    conda:
        "../../envs/hdlss.yaml"
    resources:
        mem_mb=get_memory_mb,
        runtime=get_runtime,
    params:
        name=lambda wildcards: get_experiment(wildcards).name,
        demo=lambda wildcards: get_experiment(wildcards).config["demo"],
        arguments=lambda wildcards: sort_keys(get_experiment(wildcards).config["options"]),
        seed=PLAN.config["seed"],
    script:
        "../scripts/demonstrate.py"
