# The plan of the run, and the helper functions that all rules share.
#
# The wildcards `dataset` and `experiment` are keyed names, such as rnaseq-1a2b3c4d5e. A key is a
# hash of the settings, the code and the inputs, so any change of those gives new paths.

import json
import os
import sys
from collections import Counter
from contextlib import contextmanager
from functools import cache

from snakemake.exceptions import WorkflowError

WORKFLOW_DIRECTORY = Path(str(workflow.current_basedir)).parent
SOURCE_DIRECTORY = WORKFLOW_DIRECTORY.parent / "src"
if SOURCE_DIRECTORY.is_dir():  # a checkout uses its own package, also in its jobs
    sys.path.insert(0, str(SOURCE_DIRECTORY))
    search_path = [str(SOURCE_DIRECTORY), *os.getenv("PYTHONPATH", "").split(os.pathsep)]
    os.environ.update(PYTHONPATH=os.pathsep.join(dict.fromkeys(filter(None, search_path))))

from hdlss.analysis.files import BENCHMARK_FILES
from hdlss.analysis.stages import list_stage_parameters
from hdlss.config.experiments import SIMULATION_KEYS
from hdlss.data.sources import get_input_files, has_cohorts
from hdlss.errors import InputError
from hdlss.jobs.keys import compute_key, compute_steps_key, compute_templates_key
from hdlss.jobs.lifecycle import NO_KEY, PLAN_VARIABLE, is_directory_locked, load_plan
from hdlss.jobs.lifecycle import start_run, update_trigger
from hdlss.jobs.outdated import remove_outdated_work
from hdlss.jobs.resources import estimate_memory_mb, estimate_runtime_minutes, estimate_size_mb
from hdlss.study.sources import EXACT_COPIES, get_default_path, read_download, should_retry_download
from hdlss.utils.paths import BUNDLE_DIRECTORY
from hdlss.utils.text_format import join_with_and

MAX_SCORING_JOBS = 45  # the number of splits of a default analysis
MAX_THREADS = 8


@contextmanager
def exit_on_input_error():
    try:
        yield
    except InputError as error:
        sys.exit(f"hdlss: {error}")


def get_core_count():
    try:
        return workflow.cores
    except WorkflowError:  # --lint and --dag need no --cores
        return 1


# False when another workflow imports this one.
IS_STANDALONE = Path(str(workflow.basedir)) in (WORKFLOW_DIRECTORY, WORKFLOW_DIRECTORY.parent)
IS_HDLSS_COMMAND = is_directory_locked(Path())
if not WORKFLOW_DIRECTORY.is_dir():  # a remote module is keyed by the installed scripts
    WORKFLOW_DIRECTORY = BUNDLE_DIRECTORY / "workflow"
if "run" not in config:  # a module's config may hold only `experiments`
    config = {"run": list(config.get("experiments", {})), "study_report": False} | config
with exit_on_input_error():
    PLAN = load_plan(config, Path(), WORKFLOW_DIRECTORY, is_standalone=IS_STANDALONE)
os.environ.setdefault(PLAN_VARIABLE, "")


envvars:
    PLAN_VARIABLE,


scattergather:
    splits=min(get_core_count(), MAX_SCORING_JOBS),


wildcard_constraints:
    dataset="[^/]+",
    experiment="[^/]+",
    method="[^/]+",
    key="[0-9a-f]+",


def get_experiment(wildcards):
    return PLAN.experiments[wildcards.experiment]


def keyed(path):
    """Ignore the timestamp of an input whose content is covered by the key in the output's path."""
    return ancient(path) if IS_STANDALONE else path


def get_trigger(marker):
    """Return the input that reruns a rule with fixed output names if its key has changed."""
    with exit_on_input_error():
        return update_trigger(Path(marker))


def sort_keys(value):
    """Snakemake reruns a job if the order of a param's keys has changed."""
    return json.loads(json.dumps(value, sort_keys=True, default=vars))


def hide_changes(value):
    """Return `value` as a param function that takes `input`, which Snakemake does not track."""
    return lambda wildcards, input: value


def get_protocol(wildcards):
    return get_experiment(wildcards).protocol


def get_data_options(wildcards):
    return sort_keys(get_experiment(wildcards).data_options)


def get_pipelines(wildcards):
    return sort_keys(get_experiment(wildcards).pipelines)


def get_input_size_mb(input):
    input.size_mb  # makes Snakemake defer the question until the inputs exist
    return estimate_size_mb(input)


def get_memory_mb(wildcards, input, threads, attempt):
    """Each thread works on a copy of its own."""
    return estimate_memory_mb(get_input_size_mb(input) * threads, attempt)


def get_runtime(wildcards, input, attempt):
    return estimate_runtime_minutes(get_input_size_mb(input), attempt)


include: "helpers/data.smk"
include: "helpers/evaluate.smk"
include: "helpers/analysis.smk"
include: "helpers/report.smk"
include: "helpers/targets.smk"
