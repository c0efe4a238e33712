from collections import defaultdict
from pathlib import Path

from hdlss.jobs.runner import run_job
from hdlss.study.aggregation import aggregate_scores
from hdlss.study.demo_tables import load_demos
from hdlss.study.tables import write_tsv
from hdlss.validation.scores import load_scores

with run_job(snakemake) as job:
    files: dict[str, list[Path]] = defaultdict(list)
    for keyed_name, name in job.params["names"].items():
        files[name] += [path for path in job.input["scores"] if keyed_name in path.parts]
    scores = {name: load_scores(paths) for name, paths in files.items()}
    demos = load_demos(job.input["demos"])
    tables = aggregate_scores(scores, demos, job.params["analyses"], job.output["scores"])
    for name, table in tables.items():
        write_tsv(table, job.output[name])
