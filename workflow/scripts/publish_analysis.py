from pathlib import Path

from hdlss.analysis.state import AnalysisState
from hdlss.jobs.runner import run_job
from hdlss.result import Result

with run_job(snakemake) as job:
    paths = job.input["cohort"], job.input["folds"], *job.input["stages"]
    state = AnalysisState.load(job.options, job.pipelines, *paths)
    directory = Path(snakemake.output.page).parent
    Result(state, job.params["source"]).write(lambda name: job.add_output(directory / name))
