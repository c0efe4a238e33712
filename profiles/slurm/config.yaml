# Slurm, through snakemake-executor-plugin-slurm. docs/cluster.md explains these settings.
__use_yte__: true
__definitions__:
  - |
    def select_status_command():
        """The plugin waits without end for a job that its status command does not report."""
        import re, subprocess, sys

        if subprocess.getstatusoutput("sacct --noheader --allocations --starttime=now")[0] == 0:
            return "sacct"
        ages = re.findall(r"MinJobAge\s*=\s*(\d+)", subprocess.getoutput("scontrol show config"))
        if ages and int(ages[0]) > 180:  # the longest interval between two polls
            return "squeue"
        sys.exit(
            "hdlss: profiles/slurm needs Slurm's accounting, or a MinJobAge above 180 seconds; "
            "use profiles/cluster-generic"
        )
executor: slurm
jobs: 50
cores: 1
local-cores: 1
group-components: [values=10]
set-scatter: [splits=15]
keep-incomplete: true
retries: 2
latency-wait: 60
slurm-status-command: ?select_status_command()
slurm-init-seconds-before-status-checks: 5
# default-resources: {slurm_account: my_account, slurm_partition: my_partition}
