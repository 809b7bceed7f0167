#!/usr/bin/env bash
# Trains a fleet as a Slurm job array, one shard for each task. Submit it again
# after a failure or a time limit: finished sites are skipped.
#
#   sbatch --array=1-16 examples/fleet-train.sbatch fleet.toml [--retrain]
#
#SBATCH --job-name=edgerule-fleet
#SBATCH --array=1-4
#SBATCH --cpus-per-task=4
#SBATCH --mem-per-cpu=512M
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=edgerule-fleet-%A-%a.log
set -euo pipefail

shards=${SLURM_ARRAY_TASK_COUNT:?submit this script with sbatch}
if ((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 != shards)); then
	echo "give --array a range without gaps, such as 1-16" >&2
	exit 2
fi

# Where Slurm does not pin a task to its cores, Go would take the whole node's.
export GOMAXPROCS=$SLURM_CPUS_PER_TASK
exec edgerule fleet train --shard "$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1))/$shards" "$@"
