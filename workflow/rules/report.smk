# These outputs have fixed names. Each rule also writes a marker with its key in the name, and runs
# again if that is missing.


report: "../report/workflow.rst"


rule aggregate:
    """Gather all scores into the study's tables."""
    input:
        unpack(get_study_results),
        trigger=get_trigger(get_study_marker("aggregate")),
    output:
        errors=report("results/errors.tsv", caption="../report/errors.rst", category="Tables"),
        nested=report("results/nested.tsv", caption="../report/nested.rst", category="Tables"),
        splits="results/splits.tsv",
        scores="results/scores.parquet",
        marker=get_study_marker("aggregate"),
    log:
        "results/logs/aggregate.log",
    localrule: True
    conda:
        "../../envs/hdlss.yaml"
    params:
        names={keyed_name: each.name for keyed_name, each in PLAN.experiments.items()},
        analyses=[analysis.experiment.name for analysis in PLAN.analyses.values()],
    script:
        "../scripts/aggregate.py"


rule figures:
    """Draw each experiment. The directory is replaced whole, so no earlier figure remains."""
    input:
        unpack(get_study_results),
        splits="results/splits.tsv",
        marker=rules.aggregate.output.marker,
        trigger=get_trigger(get_study_marker("figures")),
    output:
        figures=report(
            directory("results/figures"),
            patterns=["{figure}.png"],
            caption="../report/figure.rst",
            category=get_figure_category,
        ),
        marker=get_study_marker("figures"),
    log:
        "results/logs/figures.log",
    localrule: True
    conda:
        "../../envs/hdlss.yaml"
    threads: MAX_THREADS
    params:
        study=hide_changes(get_study_settings()),
    script:
        "../scripts/figures.py"


rule report:
    """Judge the sources' claims, and write the study's page."""
    input:
        unpack(get_study_results),
        errors="results/errors.tsv",
        nested="results/nested.tsv",
        splits="results/splits.tsv",
        figures="results/figures",
        marker=rules.figures.output.marker,
        trigger=get_trigger(get_study_marker("report")),
    output:
        page=report("results/report.html", caption="../report/page.rst", category="Report"),
        claims=report("results/claims.tsv", caption="../report/claims.rst", category="Tables"),
        marker=get_study_marker("report"),
    log:
        "results/logs/report.log",
    localrule: True
    conda:
        "../../envs/hdlss.yaml"
    params:
        study=hide_changes(get_study_settings()),
    script:
        "../scripts/report.py"
