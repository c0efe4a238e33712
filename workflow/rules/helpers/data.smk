# The input and param functions of data.smk.


@cache
def get_download_record(name):
    """Return the record of the latest download, or of a new one if that failed and may now work."""
    source = PLAN.config["downloads"][name]
    prefix = f"data/{name}/source-{compute_key(source['sha256'])}"
    attempt = 1
    while Path(f"{prefix}-{attempt + 1}.json").exists():
        attempt += 1
    if get_download_failure(f"{prefix}-{attempt}.json"):
        attempt += should_retry_download(name, source["urls"], PLAN.config["offline"], Path("data"))
    return f"{prefix}-{attempt}.json"


def get_download_failure(record):
    return Path(record).exists() and read_download(Path(record))["cause"]


def get_download_records(wildcards=None):
    return [get_download_record(each.name) for each in PLAN.datasets.values() if each.is_downloaded]


def get_raw_files(wildcards):
    dataset = PLAN.datasets[wildcards.dataset]
    if dataset.is_downloaded:
        return {"record": keyed(get_download_record(dataset.name))}
    return {"files": select_declarable(get_input_files(dataset.reader_options or {}).values())}


def get_reader_options(wildcards, input):
    """As in `hide_changes`. The key covers the options and the files, wherever those are."""
    return PLAN.datasets[wildcards.dataset].reader_options


def select_declarable(paths):
    """Leave out glob patterns, and paths whose braces Snakemake would take for wildcards."""
    return [keyed(path) for path in paths if set(path).isdisjoint("{}*?[")]


def get_raw_size_mb(wildcards, input):
    dataset = PLAN.datasets[wildcards.dataset]
    input.size_mb  # as in get_input_size_mb
    files = get_input_files(dataset.reader_options or {}).values()
    return estimate_size_mb([f"data/{dataset.name}"] if dataset.is_downloaded else files)


def get_ingest_memory_mb(wildcards, input, attempt):
    return estimate_memory_mb(get_raw_size_mb(wildcards, input), attempt)


def get_ingest_runtime(wildcards, input, attempt):
    return estimate_runtime_minutes(get_raw_size_mb(wildcards, input), attempt)


def get_parquet_directory(wildcards):
    return keyed(f"data/parquet/{get_experiment(wildcards).dataset.keyed_name}")


def get_gene_lists(wildcards):
    return select_declarable(PLAN.list_option_files(get_data_options(wildcards)))


def get_draws(wildcards):
    """An analysis has made its one draw in `filter_classes`."""
    return (
        []
        if get_protocol(wildcards) == "analysis"
        else [keyed(f"results/work/{wildcards.experiment}/draws.npz")]
    )


def get_assay_names(wildcards):
    return [each.assay for each in PLAN.get_sibling_assays(get_experiment(wildcards))]


def get_assay_cohorts(wildcards):
    """The folds of one assay depend on the samples of all."""
    assays = PLAN.get_sibling_assays(get_experiment(wildcards))
    return [f"results/work/{each.keyed_name}/cohort" for each in assays]


def needs_download(experiment):
    dataset = experiment.dataset
    return bool(dataset and dataset.is_downloaded and dataset.name not in EXACT_COPIES)


def has_data(experiment):
    if not needs_download(experiment):
        return True
    name = experiment.dataset.name
    attempt = Path(get_download_record(name)).stem.removeprefix("source-")
    download = checkpoints.download.get(dataset=name, attempt=attempt)
    return not get_download_failure(download.output.record)
