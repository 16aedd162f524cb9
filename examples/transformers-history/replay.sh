#!/usr/bin/env bash
# Record the truth under the installed transformers, and check four older releases against it. It downloads them.
#
#   replay.sh PYTHON      an interpreter with torch, accelerate and transformers 5.27.1
set -euo pipefail
python=$(command -v "${1:?name the interpreter that trains}")
[[ $python == /* ]] || python=$PWD/$python
cd "$(dirname "$0")"
export PYTHONPATH=${PYTHONPATH:-}

# replay RELEASE REFERENCE RUN. The check must end in a regression.
replay() {
  local folder=$PWD/out/transformers-$1 code=0
  [[ -d $folder ]] || "$python" -m pip install --quiet --no-compile --target "$folder" "transformers==$1"
  echo "== transformers $1"
  PYTHONPATH=$folder${PYTHONPATH:+:$PYTHONPATH} accuracy check --python "$python" --groundtruth out/groundtruth \
    --task "$2" --task "$3" --locate || code=$?
  ((code == 1))
}

accuracy update --python "$python" --groundtruth out/groundtruth --reason "The installed release"
replay 4.45.2 llama accumulate
replay 4.47.1 gpt2 gpt2-accumulate
replay 4.51.3 llama ddp
replay 4.57.1 llama resume
