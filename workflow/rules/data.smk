checkpoint download:
    """Fetch and verify a data set's files, or record why they are unavailable."""
    output:
        record="data/{dataset}/source-{attempt}.json",
    log:
        "results/logs/download/{dataset}-{attempt}.log",
    localrule: True
    conda:
        "../../envs/hdlss.yaml"
    params:
        dataset="{dataset}",
        source=lambda wildcards, input: PLAN.config["downloads"][wildcards.dataset],
        offline=hide_changes(PLAN.config["offline"]),
    script:
        "../scripts/download.py"


rule ingest:
    """Convert a data set to Parquet."""
    input:
        unpack(get_raw_files),
    output:
        dataset=directory("data/parquet/{dataset}"),
    log:
        "results/logs/ingest/{dataset}.log",
    conda:
        "../../envs/hdlss.yaml"
    resources:
        mem_mb=get_ingest_memory_mb,
        runtime=get_ingest_runtime,
    params:
        name=lambda wildcards: PLAN.datasets[wildcards.dataset].name,
        reader_options=get_reader_options,
        sha256=lambda wildcards: sort_keys(PLAN.datasets[wildcards.dataset].sha256),
    script:
        "../scripts/ingest.py"


rule filter_classes:
    """Select the experiment's samples and genes."""
    input:
        dataset=get_parquet_directory,
        gene_lists=get_gene_lists,
    output:
        cohort=directory("results/work/{experiment}/cohort"),
    log:
        "results/logs/{experiment}/filter_classes.log",
    conda:
        "../../envs/hdlss.yaml"
    resources:
        mem_mb=get_memory_mb,
        runtime=get_runtime,
    params:
        options=get_data_options,
        label=lambda wildcards: get_experiment(wildcards).label_selection,
        protocol=get_protocol,
    script:
        "../scripts/filter_classes_{params.protocol}.py"


rule draw_sample:
    """Draw the samples and genes of each repeat."""
    input:
        cohort=keyed("results/work/{experiment}/cohort"),
    output:
        draws="results/work/{experiment}/draws.npz",
    log:
        "results/logs/{experiment}/draw_sample.log",
    conda:
        "../../envs/hdlss.yaml"
    resources:
        mem_mb=get_memory_mb,
        runtime=get_runtime,
    params:
        options=get_data_options,
    script:
        "../scripts/draw_sample.py"


rule make_folds:
    """Assign each repeat's samples to the folds that all methods share."""
    input:
        cohort=keyed("results/work/{experiment}/cohort"),
        draws=get_draws,
        assays=get_assay_cohorts,
    output:
        folds="results/work/{experiment}/folds.npz",
    log:
        "results/logs/{experiment}/make_folds.log",
    conda:
        "../../envs/hdlss.yaml"
    resources:
        mem_mb=get_memory_mb,
        runtime=get_runtime,
    params:
        options=get_data_options,
        nested=lambda wildcards: get_experiment(wildcards).config["nested"],
        assay=lambda wildcards: get_experiment(wildcards).assay,
        assays=get_assay_names,
        protocol=get_protocol,
    script:
        "../scripts/make_folds_{params.protocol}.py"
