# Any scheduler, through snakemake-executor-plugin-cluster-generic; the commands here are Slurm's.
# docs/cluster.md explains these settings.
executor: cluster-generic
jobs: 50
cores: 1
local-cores: 1
group-components: [values=10]
set-scatter: [splits=15]
keep-incomplete: true
retries: 2
latency-wait: 60
cluster-generic-submit-cmd: >-
  mkdir -p results/logs &&
  sbatch --parsable --cpus-per-task={threads} --mem={resources.mem_mb} --time={resources.runtime}
  --output=results/logs/cluster-%j.log
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: cancel.sh
