#!/usr/bin/env bash
# From a fresh clone to the first truth of this machine's GPUs: scripts/first_truth.sh INDEX|WHEEL [ARGUMENT...]
#
# Installs that GPU build of Paddle, trains the default tasks, and records them if the modes agree with each other.
# Further arguments go to `accuracy update`.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

if [[ $# == 0 || $1 == -* || $1 == cpu ]]; then
  echo "usage: scripts/first_truth.sh INDEX|WHEEL [ARGUMENT...]" >&2
  echo "Name the package index or the wheel of paddlepaddle-gpu for your CUDA version. See docs/guides/gpu.md." >&2
  exit 2
fi
bash "$root/scripts/setup.sh" --paddle "$1" || exit 3
exec "$root/.venv/bin/python" -m accuracy.update --log-root "$root/logs" --gpus all \
  --reason "First baseline on this GPU" "${@:2}"
