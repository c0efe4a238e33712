rule run_stage:
    """Run one module of hdlss.analysis.stages. The rules below name those of every analysis."""
    input:
        cohort=keyed("results/work/{experiment}/cohort"),
        folds=keyed("results/work/{experiment}/folds.npz"),
        scores=get_stage_scores,
        files=get_stage_files,
    output:
        results="results/work/{experiment}/analysis/{stage}-{key}.npz",
    log:
        "results/logs/{experiment}/{stage}-{key}.log",
    wildcard_constraints:
        stage=r"(?!(?:permute|hold_out_batches|fit_model)-)\w+",
    conda:
        "../../envs/hdlss.yaml"
    threads: get_stage_threads
    resources:
        mem_mb=get_memory_mb,
        runtime=get_runtime,
    params:
        stage="{stage}",
        options=get_stage_options,
        pipelines=get_stage_pipelines,
    script:
        "../scripts/run_stage.py"


# Test whether the values carry information on the target, or only confounders do.
use rule run_stage as permute with:
    wildcard_constraints:
        stage="permute",


# Repeat the whole procedure with each batch as the test set.
use rule run_stage as hold_out_batches with:
    wildcard_constraints:
        stage="hold_out_batches",


# Tune and blend the methods in each outer fold, and fit the final model.
use rule run_stage as fit_model with:
    wildcard_constraints:
        stage="fit_model",


for analysis in PLAN.analyses.values():

    rule:
        """Write an analysis's tables, model, figures and report to its directory."""
        name:
            f"publish_{analysis.experiment.name}"
        input:
            cohort=keyed(f"results/work/{analysis.experiment.keyed_name}/cohort"),
            folds=keyed(f"results/work/{analysis.experiment.keyed_name}/folds.npz"),
            stages=get_stage_results(analysis),
            trigger=get_trigger(analysis.marker),
        output:
            **analysis.result_files,
            marker=analysis.marker,
        log:
            f"results/logs/{analysis.experiment.keyed_name}/publish_analysis.log",
        localrule: True
        conda:
            "../../envs/hdlss.yaml"
        params:
            options=hide_changes(vars(analysis.experiment.options)),
            pipelines=hide_changes([vars(each) for each in analysis.experiment.pipelines]),
            source=hide_changes(analysis.source),
            folder=hide_changes(str(analysis.directory)),
        script:
            "../scripts/publish_analysis.py"


for blend in PLAN.blends:
    experiment = next(iter(blend.assays.values())).experiment

    rule:
        """Blend the analyses of several assays, and write the blend's tables, model and page."""
        name:
            f"blend_{blend.name}"
        input:
            **get_assay_results(blend),
            trigger=get_trigger(blend.marker),
        output:
            **blend.result_files,
            marker=blend.marker,
        log:
            f"results/logs/blend_{blend.name}.log",
        localrule: True
        conda:
            "../../envs/hdlss.yaml"
        params:
            options=hide_changes(vars(experiment.options)),
            pipelines=hide_changes([vars(each) for each in experiment.pipelines]),
            assays=list(blend.assays),
            folder=hide_changes(str(blend.directory)),
        script:
            "../scripts/blend_assays.py"
