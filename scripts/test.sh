#!/usr/bin/env bash
# Linters, type checks and all tests, real training included. Arguments go to pytest.
# With --quick as the first one, it runs only the tests that launch little, and takes about a minute.
set -euo pipefail
cd "$(dirname "$0")/.."

bash scripts/setup.sh
export PATH=$PWD/.venv/bin:$PATH

ruff check .
ruff format --check .
shellcheck --external-sources --source-path=SCRIPTDIR scripts/*.sh benchmarks/*.sh examples/*/*.sh .ci/run
mypy
lint-imports

# Two at a time. tests/conftest.py says which tests must share a process.
pytest=(pytest --numprocesses=2 --dist=loadgroup)
if [[ ${1:-} == --quick ]]; then
  exec "${pytest[@]}" tests/{suite,results} tests/judge/test_{verdict,diagnosis_rules,noise_rules}.py \
    tests/parsing/test_{log,profiles,records}.py "${@:2}"
fi

bash scripts/setup_torch.sh
# The HTML report is tested in a real browser.
if ! { command -v chromium || command -v chromium-browser || command -v google-chrome; } >/dev/null; then
  as_root=()
  ((EUID == 0)) || as_root=(sudo --non-interactive)
  { "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -qq --yes --no-install-recommends chromium; } >&2 ||
    echo "warning: install Chromium or Chrome, or tests/report/test_html.py will fail." >&2
fi
"${pytest[@]}" "$@"
