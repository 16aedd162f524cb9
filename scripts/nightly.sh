#!/usr/bin/env bash
# The main job: set up if need be, then run and judge. Arguments go to `accuracy check`.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

# Exit code 1 would read as a regression, and so would 3 to git bisect.
broken=3
[[ " $* " == *" --bisect "* ]] && broken=125
bash "$root/scripts/setup.sh" || exit $broken
exec "$root/.venv/bin/python" -m accuracy.check --reports --log-root "$root/logs" "$@"
