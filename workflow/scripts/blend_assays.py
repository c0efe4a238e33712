from pathlib import Path

from hdlss.analysis.state import AnalysisState
from hdlss.assays.result import AssayResult
from hdlss.jobs.runner import run_job
from hdlss.result import Result

with run_job(snakemake) as job:
    results = {
        name: Result(AnalysisState.load(job.options, job.pipelines, *job.input[f"assay_{name}"]))
        for name in job.params["assays"]
    }
    directory = Path(snakemake.output.page).parent
    AssayResult(results).write(lambda name: job.add_output(directory / name))
