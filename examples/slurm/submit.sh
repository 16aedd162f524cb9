#!/usr/bin/env bash
# Submit a job and wait for it. A job outlives `sbatch --wait`, so it is cancelled when this script is stopped.
set -euo pipefail

mkdir -p out
name=accuracy-$(hostname -s)-$$
trap 'scancel --name "$name" --user "$(id -un)"; exit 143' TERM INT

sbatch --wait --job-name "$name" --ntasks 2 --output out/job.log \
  --wrap 'srun --output "out/rank%t.log" python3 train.py' &
wait $!
