# The default targets, and the messages at the end of a run.


def get_study_targets(wildcards):
    """Name the scores too, so that their jobs need not wait for the download's checkpoint."""
    ready = [e for e in PLAN.requested if not (needs_download(e) or PLAN.benchmark)]
    results = get_experiment_results(ready)
    rule_names = ["aggregate", "figures", "report"] if PLAN.config["study_report"] else []
    outputs = [path for name in rule_names for path in getattr(rules, name).output]
    return [
        *get_download_records(),
        *results["scores"],
        *results["demos"],
        *outputs,
        *find_keyed_inputs(),
    ]


def find_keyed_inputs():
    """If Snakemake redoes one of these after a kill, it checks later jobs only if it is a target."""
    paths = [f"data/parquet/{name}" for name in PLAN.datasets]
    for name, experiment in PLAN.experiments.items():
        prepared = [f"prepared/{key}" for key in experiment.steps_by_key]
        paths += [
            f"results/work/{name}/{f}" for f in ("cohort", "draws.npz", "folds.npz", *prepared)
        ]
    return [path for path in paths if Path(path).exists()]


def get_analysis_targets(wildcards):
    if PLAN.benchmark:
        return [*BENCHMARK_FILES.values(), PLAN.benchmark.marker]
    analyses = [each for each in PLAN.analyses.values() if has_data(each.experiment)]
    analyses += PLAN.blends
    return [path for each in analyses for path in (*each.result_files.values(), each.marker)]


def report_missing_downloads():
    for record in filter(get_download_failure, get_download_records()):
        download = read_download(Path(record))
        affected = [e for e in PLAN.requested if needs_download(e)]
        affected = [e for e in affected if e.dataset.name == download["dataset"]]
        if names := [experiment.name for experiment in affected if experiment.fallback]:
            logger.warning(
                f"NOTE: {join_with_and(names)} used the very 136 samples and 912 genes that the "
                f"review analysed, because UCI's archive was not downloaded ({download['cause']})."
            )
        if names := [experiment.name for experiment in affected if not experiment.fallback]:
            logger.warning(
                f"LEFT OUT: {join_with_and(names)}. That needs the whole RNA-Seq set, which was "
                f"not downloaded ({download['cause']}). To supply it, save {download['address']} "
                f"as {get_default_path(download)} and run again."
            )


def print_summary():
    report_missing_downloads()
    pages = {get_study_marker("report"): "results/report.html"}
    pages |= {each.marker: each.result_files["page"] for each in PLAN.publications}
    for marker, page in pages.items():
        if Path(marker).exists() and not IS_HDLSS_COMMAND:
            logger.warning(f"Report: {Path(page).absolute()}")


if not os.environ[PLAN_VARIABLE]:  # `onsuccess` is not called if nothing needs to be done
    report_missing_downloads()
