from hdlss.jobs.runner import run_job
from hdlss.study.demo_tables import save_demo
from hdlss.utils import registry

with run_job(snakemake) as job:
    demo = registry.load_module("study.demos", job.params["demo"])
    tables = demo.run(job.params["seed"], **job.params["arguments"])
    save_demo(job.params["name"], tables, job.output["tables"])
