#!/usr/bin/env bash
# examples/slurm against a one-node Slurm of this test's own, which listens on loopback alone.
PATH=$PATH:/usr/sbin:/sbin

# Slurm listens on the address of the host's name. Where it may, the test calls its host localhost.
private=(unshare --uts sh -c 'hostname localhost && exec "$@"' sh)
if [ -z "${KP_OWN_HOST_NAME:-}" ] && "${private[@]}" true 2>/dev/null; then
    KP_OWN_HOST_NAME=1 exec "${private[@]}" bash "$0" "$@"
fi

# shellcheck source=tests/support/cli.sh
source "$(dirname "$0")/../support/cli.sh"
for program in munged slurmctld slurmd sbatch; do
    type -P $program >/dev/null || skip "no $program: see the slurm lines of scripts/packages"
done
[ "$(id -u)" = 0 ] || skip "a Slurm node needs root"
host=$(hostname -s)
address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 {print $1}') || true
[[ $address == 127.* ]] || skip "this host's name is not a loopback address"

daemons=()
stop() {
    if [ ${#daemons[@]} -gt 0 ]; then
        timeout 5 scancel --user=root 2>/dev/null || true
        kill "${daemons[@]}" 2>/dev/null || true
        wait
    fi
    rm -rf "$SCRATCH"
}
trap stop EXIT

# listening PORT: the local addresses, in the kernel's hexadecimal, that listen on it.
listening() {
    awk -v port="$(printf ':%04X' "$1")" '$4 == "0A" && $2 ~ port "$" {print $2}' /proc/net/tcp*
}
port=$((20000 + RANDOM % 10000))
while [ -n "$(listening $port)$(listening $((port + 1)))" ]; do port=$((port + 2)); done

unset "${!SLURM_@}" "${!SBATCH_@}"
export SLURM_CONF=$SCRATCH/slurm.conf
mkdir state spool
cat >slurm.conf <<EOF
ClusterName=kernproof
SlurmctldHost=$host($address)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$SCRATCH/munge.socket
SlurmUser=root
StateSaveLocation=$SCRATCH/state
SlurmdSpoolDir=$SCRATCH/spool
SlurmctldPidFile=$SCRATCH/slurmctld.pid
SlurmdPidFile=$SCRATCH/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=$address CPUs=4
PartitionName=all Nodes=ALL Default=YES State=UP
EOF
(umask 077 && head -c 128 /dev/urandom >munge.key)

# within SECONDS COMMAND...: waits until the command succeeds.
within() {
    local end=$((SECONDS + $1))
    until "${@:2}"; do
        [ $SECONDS -lt $end ] || return 1
        sleep 0.1
    done
}
is_idle() { [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; }

munged -F --force --key-file="$SCRATCH/munge.key" --socket="$SCRATCH/munge.socket" \
    --pid-file="$SCRATCH/munge.pid" --seed-file="$SCRATCH/munge.seed" &>>daemons.log &
daemons+=($!)
within 20 test -S munge.socket || skip "munged does not start: $(tail -n 1 daemons.log)"
slurmctld -D &>>daemons.log &
daemons+=($!)
slurmd -D -N "$host" &>>daemons.log &
daemons+=($!)
within 60 is_idle || skip "Slurm does not start here: $(tail -n 3 daemons.log)"
for each in $port $((port + 1)); do
    [[ $(listening "$each") =~ ^[0-9A-F]{6}7F:[0-9A-F]{4}$ ]] || fail "port $each is not on loopback"
done

submit=(timeout 300 "$SOURCE/examples/slurm/submit" -n 3 -g none -w)
select=(check --backend emu --op 'tokens_*' --case tiny)
exits 0 kernproof "${select[@]}" -o whole

# shellcheck disable=SC2016
folder='100%j of $(it)'
exits 0 "${submit[@]}" -o "$folder" -b whole/results.json -- kernproof "${select[@]}"
diff <(jq -S .results whole/results.json) <(jq -S .results "$folder/results.json")
has "$folder/gate.md" "No regression"
exits 2 "${submit[@]}" -o "$folder" -- kernproof "${select[@]}"
has stderr "is not empty"

# The merge job judges by the shards' options. The baseline has a row more.
jq '.results += [.results[0] | .case = "gone"]' whole/results.json >wider.json
cat >logs <<'EOF'
#!/bin/sh
[ "$1" != compare ] || printf '<%s>' "$@" >compared
exec kernproof "$@"
EOF
chmod +x logs
exits 0 "${submit[@]}" -o eased -b wider.json -- ./logs "${select[@]}" \
    --accept 'no such *' --allow-missing --threshold 7 --accept=tokens_encode
has compared '<--accept><no such *><--allow-missing><--threshold><7><--accept=tokens_encode><-->'
has eased/gate.md "(1 accepted)"

# A shard that dies neither strands the merge nor goes unnamed.
cat >dies <<'EOF'
#!/bin/sh
[ "${SLURM_ARRAY_TASK_ID:-}" != 2 ] || exit 9
exec kernproof "$@"
EOF
chmod +x dies
exits 2 "${submit[@]}" -o holed -- ./dies "${select[@]}"
has stderr "missing shard 2/3"
[ ! -e holed/results.json ] || fail "a partial merge was written"
