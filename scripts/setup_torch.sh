#!/usr/bin/env bash
# Build .venv-torch/, in which the tests train with PyTorch. It has no Paddle, and nothing of ours.
# Returns at once when nothing has changed.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ -L .venv-torch ]]; then
    # The link leads to an environment that is someone else's, and a new build would empty it.
    [[ -x .venv-torch/bin/python ]] && exit
    echo "set-up: .venv-torch is a link to a folder with no Python. Build that environment, or remove the link." >&2
    exit 1
fi

packages=(torch==2.13.0 transformers==5.27.1 accelerate==1.16.0 lightning==2.6.6 wandb==0.32.0)
stamp="$PWD ${packages[*]}"
[[ -x .venv-torch/bin/python && $(cat .venv-torch/stamp 2>/dev/null) == "$stamp" ]] && exit

python=python3
[[ -x .venv/bin/python ]] && python=.venv/bin/python
echo "set-up: Building .venv-torch; this takes a few minutes once" >&2
"$python" -m venv --clear .venv-torch
# pip compiles the bytecode. Without it, PyTorch starts half as fast wherever PYTHONDONTWRITEBYTECODE is set.
.venv-torch/bin/python -m pip install --quiet --compile "${packages[@]}" >&2
echo "$stamp" >.venv-torch/stamp
