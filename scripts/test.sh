#!/usr/bin/env bash
# Linters, type checks and all tests, real training included. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

bash scripts/setup.sh
export PATH=$PWD/.venv/bin:$PATH

ruff check .
ruff format --check .
shellcheck --external-sources --source-path=SCRIPTDIR scripts/*.sh benchmarks/*.sh .ci/run
mypy
lint-imports
pytest "$@"
