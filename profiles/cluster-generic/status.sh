#!/usr/bin/env bash
# Prints running, success or failed for the Slurm job $1, which is `123` or, with several clusters,
# `123;name`. Without this, a job that the scheduler cancels would be waited for without end.
IFS=';' read -r id cluster <<<"$1"
job=(--noheader --jobs="$id" ${cluster:+--clusters="$cluster"})
TIMEOUT_MINUTES=30           # for Slurm to answer again
outage=.snakemake/outage-$id # exists since Slurm first failed to answer

if ! answer=$(squeue "${job[@]}" --states=all --format='%T %r' 2>&1); then
    if [[ $answer != *"Invalid job id"* ]]; then
        [ -e "$outage" ] || touch "$outage"
        [ -n "$(find "$outage" -mmin +$TIMEOUT_MINUTES)" ] && echo failed || echo running
        exit
    fi
    answer=
fi
rm -f "$outage"
# Leave out warnings, and the line that names the cluster.
read -r state reason < <(grep -E '^[A-Z_]+( |$)' <<<"$answer")
case "$state $reason" in
    "PENDING Partition"*Limit | "PENDING PartitionConfig" | "PENDING "*PerJob* | "PENDING BadConstraints")
        scancel ${cluster:+--clusters="$cluster"} "$id" # it asks for more than it can ever get
        state=CANCELLED ;;
esac

# squeue soon forgets a job that has ended. One that the accounting does not know either is redone.
[ -n "$state" ] || read -r state _ < <(sacct "${job[@]}" --allocations --parsable2 --format=State 2>/dev/null)
case "$state" in
    COMPLETED) echo success ;;
    "" | BOOT_FAIL | CANCELLED | DEADLINE | FAILED | NODE_FAIL | OUT_OF_MEMORY | PREEMPTED | TIMEOUT)
        echo failed ;;
    *) echo running ;;
esac
