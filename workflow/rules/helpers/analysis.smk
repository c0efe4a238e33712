# The input and param functions of analysis.smk and benchmark.smk.


def get_stage_scores(wildcards):
    needs_scores = "scores" in list_stage_parameters(wildcards.stage)
    return get_score_files(get_experiment(wildcards)) if needs_scores else []


def get_stage_options(wildcards):
    return sort_keys(get_experiment(wildcards).options.select_for_stage(wildcards.stage))


def get_stage_files(wildcards):
    return select_declarable(PLAN.list_option_files(get_stage_options(wildcards)))


def get_stage_pipelines(wildcards):
    return get_pipelines(wildcards) if "pipelines" in list_stage_parameters(wildcards.stage) else []


def get_stage_threads(wildcards):
    """Leave half of the cores to the scoring jobs."""
    is_parallel = "map_function" in list_stage_parameters(wildcards.stage)
    return min(max(get_core_count() // 2, 1), MAX_THREADS) if is_parallel else 1


def get_benchmark_pipelines(wildcards):
    return [vars(each) for each in PLAN.benchmark.pipelines[wildcards.experiment, wildcards.method]]


def get_stage_results(analysis):
    directory = f"results/work/{analysis.experiment.keyed_name}/analysis"
    return [f"{directory}/{stage}-{key}.npz" for stage, key in analysis.stage_keys.items()]


def get_assay_results(blend):
    """Return each assay's data set, folds and stage results."""
    return {
        f"assay_{name}": [
            f"results/work/{analysis.experiment.keyed_name}/cohort",
            f"results/work/{analysis.experiment.keyed_name}/folds.npz",
            *get_stage_results(analysis),
        ]
        for name, analysis in blend.assays.items()
    }
