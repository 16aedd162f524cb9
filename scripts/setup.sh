#!/usr/bin/env bash
# Build .venv/ from requirements.lock: the checker, Paddle and the test tools. Returns at once when nothing has changed.
#
#   scripts/setup.sh                    Paddle for CPU, or the build that .venv already has
#   scripts/setup.sh --paddle INDEX     paddlepaddle-gpu from the package index at this URL
#   scripts/setup.sh --paddle WHEEL     this file or URL, which ends in .whl
#   scripts/setup.sh --paddle cpu       back to the lock's build
#
# Set PYTHON to choose the interpreter.
set -euo pipefail

main() {
  read_arguments "$@"
  cd "$(dirname "$0")/.."
  # Two jobs that start together must not build the same folder.
  if command -v flock >/dev/null; then
    exec 9>.venv.lock
    flock 9
  fi

  stamp="$PWD ${PYTHON:-} $(cat requirements.lock setup.cfg scripts/setup.sh | cksum)"
  if [[ -z $paddle && -x .venv/bin/python && $(cat .venv/stamp 2>/dev/null) == "$stamp" ]]; then
    return
  fi
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  prepare_venv
  rm -f .venv/stamp
  [[ -z $paddle || $paddle == cpu ]] || fetch_paddle
  install_lock
  [[ -z $paddle || $paddle == cpu ]] || install_fetched_paddle
  say "Installing the checker"
  quietly .venv/bin/python -m pip install --no-deps --no-build-isolation --editable .
  quietly .venv/bin/python -m compileall -q accuracy
  [[ -d $(echo .venv/lib/python*/site-packages/paddle) ]] || fail ".venv has no Paddle. $name_it_again"
  echo "$stamp" >.venv/stamp
  say "Done in $SECONDS s"
}

name_it_again="Run scripts/setup.sh --paddle with the index or wheel of your build, or with cpu."

read_arguments() {
  paddle=
  (($# == 0)) && return
  [[ $# == 1 && $1 == --paddle=* ]] && set -- --paddle "${1#*=}"
  [[ $# == 2 && $1 == --paddle ]] || fail "usage: scripts/setup.sh [--paddle INDEX|WHEEL|cpu]"
  case $2 in
  cpu | *://*) paddle=$2 ;;
  *.whl) paddle=$(realpath -e -- "$2" 2>/dev/null) || fail "there is no file $2. Give the path or the URL of a wheel." ;;
  *) fail "--paddle takes the URL of a package index, a file or URL that ends in .whl, or cpu; not '$2'." ;;
  esac
}

# A build that the user chose, with --paddle or with pip, cannot be had from the lock. Its folder is updated in place.
has_own_paddle() {
  [[ $paddle != cpu ]] && [[ -e .venv/own-paddle || -d $(echo .venv/lib/python*/site-packages/paddlepaddle_gpu-*-info) ]]
}

prepare_venv() {
  local python
  if has_own_paddle && is_reusable; then
    say "Updating .venv in place"
    return
  fi
  if has_own_paddle && [[ -z $paddle ]]; then
    fail ".venv must be rebuilt for another Python, which would remove your build of Paddle. $name_it_again"
  fi
  python=$(find_python)
  say "Building .venv with $python; this takes a few minutes once"
  quietly "$python" -m venv --clear .venv
}

# Whether the interpreter of .venv still starts, and is of the version that PYTHON asks for.
is_reusable() {
  local ask='import sys; print(sys.version_info[:2])' has
  has=$(.venv/bin/python -c "$ask" 2>/dev/null) && [[ -z ${PYTHON:-} || $has == $("$PYTHON" -c "$ask") ]]
}

find_python() {
  local candidate candidates=(python3.11 python3.12 python3.10 python3 python)
  candidates+=("${PYENV_ROOT:-${HOME:-}/.pyenv}"/versions/3.1[0-2]*/bin/python)
  [[ -n ${PYTHON:-} ]] && candidates=("$PYTHON")
  for candidate in "${candidates[@]}"; do
    # PaddleNLP holds NumPy at 1.26, which has no build for Python 3.13.
    "$candidate" -c 'import ensurepip, sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))' 2>/dev/null &&
      echo "$candidate" && return
  done
  fail "PaddleNLP needs Python 3.10 to 3.12 with the venv module, and ${PYTHON:-none on PATH} is" \
    "${PYTHON:+not }one. Install it (Debian: python3-venv) and, if need be, set PYTHON to its path."
}

# The wheel is fetched before anything is removed, so that a wrong address costs no working build.
fetch_paddle() {
  local locked wanted=("$paddle")
  locked=$(sed -n 's/^paddlepaddle==\([0-9]*\.[0-9]*\).*/\1/p' requirements.lock)
  index=()
  if [[ ${paddle%%[?#]*} != *.whl ]]; then
    index=(--index-url "$paddle")
    wanted=("${index[@]}" "paddlepaddle-gpu==$locked.*")
  fi
  say "Fetching your build of Paddle"
  quietly .venv/bin/python -m pip download --no-deps --only-binary :all: --dest "$scratch/wheel" "${wanted[@]}" ||
    fail "that gives no wheel for this machine and $(.venv/bin/python -V). An index must have paddlepaddle-gpu" \
      "$locked; for another version, name its wheel. See https://www.paddlepaddle.org.cn/en/install/quick"
  [[ -f $(echo "$scratch"/wheel/paddlepaddle*.whl) ]] || fail "that wheel is not a build of paddlepaddle. Name one."
  touch .venv/own-paddle
}

install_lock() {
  local left_out='^$'
  has_own_paddle && left_out='^paddlepaddle=='
  grep -v "$left_out" requirements.lock >"$scratch/requirements.txt"
  say "Installing $(grep -c == "$scratch/requirements.txt") locked packages"
  # uv installs ten times faster, but does not read pip's configuration, which may name the only
  # reachable index. Without compiled bytecode every worker starts ten seconds later.
  quietly .venv/bin/python -m pip install "$(grep '^uv==' requirements.lock)"
  .venv/bin/uv pip install --quiet --python .venv --compile-bytecode --no-deps -r "$scratch/requirements.txt" 2>/dev/null &&
    return
  say "uv could not, so pip takes over, which is slower"
  quietly .venv/bin/python -m pip install --no-deps -r "$scratch/requirements.txt"
}

install_fetched_paddle() {
  say "Installing your build of Paddle, and the CUDA libraries that it names"
  # Both distributions write to one folder, so only one may be installed.
  quietly .venv/bin/python -m pip uninstall --yes paddlepaddle paddlepaddle-gpu
  quietly .venv/bin/python -m pip install "${index[@]}" "$scratch"/wheel/*.whl
}

# What a step prints is shown only if the step fails.
quietly() {
  "$@" >"$scratch/output" 2>&1 && return
  cat "$scratch/output" >&2
  return 1
}

say() {
  echo "set-up: $*" >&2
}

fail() {
  echo "error: $*" >&2
  exit 1
}

main "$@"
