# The input and param functions of evaluate.smk.


def get_evaluated_pipeline(wildcards):
    return get_experiment(wildcards).jobs[wildcards.method, wildcards.job]


def get_prepared_data(wildcards):
    """A simulation has no input: its job draws the samples."""
    if not get_experiment(wildcards).dataset:
        return {}
    directory = f"results/work/{wildcards.experiment}"
    steps_key = compute_steps_key(get_evaluated_pipeline(wildcards).steps)
    return {
        "cohort": keyed(f"{directory}/cohort"),
        "folds": keyed(f"{directory}/folds.npz"),
        "prepared": keyed(f"{directory}/prepared/{steps_key}"),
    }


def get_simulation(wildcards):
    experiment = get_experiment(wildcards)
    return None if experiment.dataset else experiment.select_settings(SIMULATION_KEYS)


def get_evaluate_group(wildcards):
    """On a cluster, jobs of one parameter value are submitted in batches."""
    return "values" if get_experiment(wildcards).config["jobs"] == "per-parameter" else None


def get_evaluate_threads(wildcards):
    """Share the cores among all jobs, unless the method's entry sets `threads`."""
    entry = get_experiment(wildcards).config.get("methods", {}).get(wildcards.method)
    share = get_core_count() // sum(len(experiment.jobs) for experiment in PLAN.requested)
    default = min(max(share, 1), MAX_THREADS)
    return entry.get("threads", default) if isinstance(entry, dict) else default


def get_score_files(experiment):
    directory = f"results/work/{experiment.keyed_name}"
    if has_cohorts(experiment.config.get("data")):
        return get_score_parts(f"{directory}/cohorts/{experiment.jobs_key}")
    if experiment.config["jobs"] == "together":
        return get_score_parts(f"{directory}/together/{experiment.jobs_key}")
    return [f"{directory}/scores/{method}/{job}.npz" for method, job in experiment.jobs]


@cache
def get_score_parts(directory):
    """Divide the splits among the cores, or as an earlier run with other cores has begun to."""
    finished = Counter(int(path.stem.split("-")[-1]) for path in Path(directory).glob("*-of-*.npz"))
    if not finished:
        return gather.splits(f"{directory}/{{scatteritem}}.npz")
    count = max(sorted(finished), key=lambda count: finished[count] / count)
    return [f"{directory}/{part}-of-{count}.npz" for part in range(1, count + 1)]


def get_experiment_results(experiments):
    return {
        "scores": [path for experiment in experiments for path in get_score_files(experiment)],
        "demos": [f"results/work/{e.keyed_name}/tables" for e in experiments if "demo" in e.config],
    }
