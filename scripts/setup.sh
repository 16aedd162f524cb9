#!/usr/bin/env bash
# Build .venv/ from requirements.lock: the checker, Paddle for CPU and the test tools.
# Returns at once when nothing has changed. Set PYTHON to choose the interpreter.
set -euo pipefail
cd "$(dirname "$0")/.."

# PaddleNLP holds NumPy at 1.26, which has no build for Python 3.13.
supported() {
  "$1" -c 'import ensurepip, sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))' 2>/dev/null
}

find_python() {
  local candidate candidates=(python3.11 python3.12 python3.10 python3 python)
  candidates+=("${PYENV_ROOT:-${HOME:-}/.pyenv}"/versions/3.1[0-2]*/bin/python)
  [[ -n ${PYTHON:-} ]] && candidates=("$PYTHON")
  for candidate in "${candidates[@]}"; do
    supported "$candidate" && echo "$candidate" && return
  done
  echo "error: PaddleNLP needs Python 3.10 to 3.12 with the venv module, and ${PYTHON:-none on PATH} is" \
    "${PYTHON:+not }one. Install it (Debian: python3-venv) and, if need be, set PYTHON to its path." >&2
  return 1
}

# Two jobs that start together must not build the same folder.
if command -v flock >/dev/null; then
  exec 9>.venv.lock
  flock 9
fi

stamp="$PWD ${PYTHON:-} $(cat requirements.lock setup.cfg scripts/setup.sh | cksum)"
if [[ -x .venv/bin/python && $(cat .venv/stamp 2>/dev/null) == "$stamp" ]]; then
  exit 0
fi

python=$(find_python)
echo "Building .venv with $python; this takes a few minutes once." >&2
"$python" -m venv --clear .venv
.venv/bin/python -m pip install --quiet "$(grep '^uv==' requirements.lock)" >&2
# uv installs ten times faster, but does not read pip's configuration, which may name the only
# reachable index. Without compiled bytecode every worker starts ten seconds later.
.venv/bin/uv pip install --quiet --python .venv --compile-bytecode --no-deps -r requirements.lock >&2 ||
  .venv/bin/python -m pip install --quiet --no-deps -r requirements.lock >&2
.venv/bin/python -m pip install --quiet --no-deps --no-build-isolation --editable . >&2
.venv/bin/python -m compileall -q accuracy >&2
echo "$stamp" >.venv/stamp
