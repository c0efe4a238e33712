# The input and param functions of report.smk.


def get_study_results(wildcards):
    experiments = [each if has_data(each) else each.fallback for each in PLAN.requested]
    results = get_experiment_results(list(filter(None, experiments)))
    return results | {"sources": get_download_records()}


def get_study_settings():
    return {
        "seed": PLAN.config["seed"],
        "experiments": {experiment.name: experiment.config for experiment in PLAN.requested},
        "pipelines": {
            experiment.name: {
                each.name: vars(each) | {"standardize": each.standardize}
                for each in experiment.pipelines
            }
            for experiment in PLAN.requested
        },
        "files": PLAN.hash_local_files(),
    }


@cache
def compute_study_key(name):
    """Return the key of `aggregate`, `figures` or `report`, each of which covers the one before."""
    if name == "aggregate":
        inputs = [(each.keyed_name, each.jobs_key) for each in PLAN.experiments.values()]
    elif name == "figures":
        inputs = [compute_study_key("aggregate"), get_study_settings()]
    else:
        inputs = [compute_study_key("figures"), compute_templates_key()]
    return compute_key(inputs, PLAN.compute_script_key(name))


def get_study_marker(name):
    """Without a study report, skip the hashing of its code."""
    return (
        f"results/work/{name}.{compute_study_key(name) if PLAN.config['study_report'] else NO_KEY}"
    )


def get_figure_category(wildcards):
    """Only the review's figures have a number."""
    is_numbered = wildcards.figure.startswith("figure")
    return "Figures of the review" if is_numbered else "Further figures"
