#!/usr/bin/env bash
# The main job: set up if need be, then run and judge. Arguments go to `accuracy check`.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

if ! bash "$root/scripts/setup.sh"; then
  # Whoever reads `latest` must not take an earlier night for this one.
  log_root=$root/logs previous=''
  for argument; do
    [[ $argument == -- ]] && break
    [[ $previous == --log-root ]] && log_root=$argument
    [[ $argument == --log-root=* ]] && log_root=${argument#*=}
    previous=$argument
  done
  [[ -L $log_root/latest ]] && rm "$log_root/latest"
  # Exit code 1 would read as a regression, and so would 3 to git bisect.
  [[ " $* " == *" --bisect "* ]] && exit 125
  exit 3
fi
exec "$root/.venv/bin/python" -m accuracy.check --reports --log-root "$root/logs" "$@"
