#!/usr/bin/env bash
# With distql installed on every node: sbatch cluster/slurm.sh CONFIG OUT
#SBATCH --job-name=distql
#SBATCH --nodes=3
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --signal=B:TERM@60
set -euo pipefail

config=$1 out=$2 port=6379
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0

mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
address=${nodes[0]}:$port

start_node() {
  srun --nodes=1 --ntasks=1 --nodelist="$1" \
    ray start --block --num-cpus="$SLURM_CPUS_PER_TASK" "${@:2}" &
}

start_node "${nodes[0]}" --head --port="$port" --include-dashboard=false
for node in "${nodes[@]:1}"; do
  start_node "$node" --address="$address"
done

# distql spreads its workers over the nodes that are there when it starts.
timeout 300 python - "$address" "${#nodes[@]}" <<'PYTHON'
import sys, time, ray
ray.init(sys.argv[1])
while len(ray.nodes()) < int(sys.argv[2]):
    time.sleep(1)
PYTHON

# Slurm's warning signal goes to this process, so distql takes its place.
exec distql run "$config" --address "$address" --out "$out" --resume
