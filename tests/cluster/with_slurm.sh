#!/usr/bin/env bash
# Runs a command beside a two-node Slurm. The controller and each node have namespaces of their own,
# joined by a private bridge. The nodes cannot see the files in $SUBMIT_HOST_DIRECTORY.
# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
set -euo pipefail

if [ "${1:-}" != --inside ]; then
    for program in slurmctld slurmd sbatch munged ip unshare nsenter; do
        command -v "$program" >/dev/null || { echo "$0: $program is not installed" >&2; exit 1; }
    done
    exec unshare --net --mount --uts "$0" --inside "$@"
fi
shift

state=$(mktemp -d)
chmod 755 "$state"
daemons=()
trap 'kill "${daemons[@]}" 2>/dev/null; wait; umount /etc/slurm /etc/hosts; rm -rf "$state"' EXIT

export SUBMIT_HOST_DIRECTORY=$state/submit
mkdir -p "$state"/{etc,state,spool/node{1,2}} "$SUBMIT_HOST_DIRECTORY"
printf '%s\n' '127.0.0.1 localhost' '10.0.0.'{'10 controller','1 node1','2 node2'} >"$state/hosts"
cat >"$state/etc/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=controller
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$state/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
MinJobAge=3600
StateSaveLocation=$state/state
SlurmdSpoolDir=$state/spool/%n
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/%n.pid
NodeName=node[1-2] CPUs=2 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP LLN=YES
CONF
mount --bind "$state/etc" /etc/slurm # the Slurm plugin's inner srun drops SLURM_CONF
mount --bind "$state/hosts" /etc/hosts
hostname controller
ip link set lo up
ip link add cluster type bridge
ip address add 10.0.0.10/24 dev cluster
ip link set cluster up

wait_until() {
    for _ in $(seq 300); do eval "$1" && return; sleep 0.2; done
    echo "$0: timeout while waiting for: $1" >&2
    cat "$state"/*.log >&2
    exit 1
}

start_node() {
    local name=node$1
    unshare --net --mount --uts sleep infinity &
    local holder=$!
    daemons+=($holder)
    wait_until "[ \$(cat /proc/$holder/comm) = sleep ]"
    ip link add "$name" type veth peer name eth0 netns $holder
    ip link set "$name" master cluster up
    nsenter --target $holder --net --mount --uts bash -ec "
        hostname $name
        mount -t tmpfs tmpfs '$SUBMIT_HOST_DIRECTORY'
        ip address add 10.0.0.$1/24 dev eth0
        ip link set lo up
        ip link set eth0 up
        exec slurmd -D" &>"$state/$name.log" &
    daemons+=($!)
}

mungekey --create --keyfile "$state/munge.key"
munged --foreground --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
    --pid-file "$state/munged.pid" --seed-file "$state/munged.seed" &>"$state/munged.log" &
daemons+=($!)
wait_until '[ -S "$state/munge.socket" ]'
slurmctld -D &>"$state/slurmctld.log" &
daemons+=($!)
start_node 1
start_node 2
wait_until '[ "$(sinfo --noheader --format="%D %T" 2>/dev/null)" = "2 idle" ]'

"$@"
