#!/usr/bin/env bash
# Set up one example that has a requirements.txt, record its truth, and then plant a bug and locate it:
#
#     examples/run.sh deepspeed
#
# Nothing is written into the repository. The environment and the logs go to $EXAMPLES_HOME/NAME.
# With EXAMPLE_PYTHON set, that interpreter trains and nothing is installed.
set -euo pipefail
name=${1:?Name an example: probe, deepspeed, trl, torchtitan or paddleformers}
source=$(cd "$(dirname "$0")/$name" && pwd)
home=${EXAMPLES_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/accuracy/examples}/$name

python=${EXAMPLE_PYTHON:-$home/venv/bin/python}
if [[ -z ${EXAMPLE_PYTHON:-} ]] && ! cmp -s "$source/requirements.txt" "$home/venv/requirements.txt"; then
    python3 -m venv "$home/venv"
    DS_ACCELERATOR=cpu "$python" -m pip install --quiet --requirement "$source/requirements.txt"
    cp "$source/requirements.txt" "$home/venv/"
fi
mkdir -p "$home/suite"
cp -R "$source/." "$home/suite"
cd "$home/suite"

# `update` trains the whole matrix, and records nothing unless every run agrees with its reference.
accuracy update --python "$python" --reason "the example's baseline"
code=0
accuracy check --python "$python" --task planted --locate -- --bug || code=$?
if [[ $code != 1 ]]; then
    echo "The planted bug should be a regression, with exit code 1, but the code is $code." >&2
    exit 1
fi
