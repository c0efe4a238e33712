from hdlss.jobs.runner import run_job
from hdlss.study.report.claims import COLUMNS, judge_claims
from hdlss.study.report.document import render_study_page
from hdlss.study.report.results import Results
from hdlss.study.tables import write_tsv

with run_job(snakemake) as job:
    results = Results.load(job.input, job.params["study"])
    claims = judge_claims(results)
    write_tsv(claims[COLUMNS], job.output["claims"])
    page = render_study_page(results, claims, job.input["figures"])
    job.output["page"].write_text(page, encoding="utf-8")
