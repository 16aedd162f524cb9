#!/usr/bin/env bash
# Build .venv-torch/, in which the tests train with PyTorch. It has no Paddle, and nothing of ours.
# Returns at once when nothing has changed.
set -euo pipefail
cd "$(dirname "$0")/.."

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
