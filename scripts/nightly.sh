#!/usr/bin/env bash
# The main job: set up if need be, then run and judge. Arguments go to `accuracy check`.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

# Exit code 1 would read as a regression.
bash "$root/scripts/setup.sh" || exit 3
exec "$root/.venv/bin/python" -m accuracy.check --log-root "$root/logs" "$@"
