from hdlss.jobs.runner import run_job
from hdlss.study.report.figures import save_figures
from hdlss.study.report.results import Results

with run_job(snakemake) as job:
    results = Results.load(job.input, job.params["study"])
    save_figures(results, job.output["figures"], job.threads)
