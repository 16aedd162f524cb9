#!/usr/bin/env bash
# Record the truth under the installed transformers, and check four older releases against it. It downloads them.
#
#   replay.sh PYTHON      an interpreter with torch, accelerate and transformers 5.27.1
set -euo pipefail
python=$(command -v "${1:?name the interpreter that trains}")
[[ $python == /* ]] || python=$PWD/$python
cd "$(dirname "$0")"

# replay RELEASE REFERENCE RUN [PACKAGE]. The check must end in a regression.
replay() {
  local folder=$PWD/out/transformers-$1 code=0
  if [[ ! -d $folder ]]; then
    "$python" -m pip install --quiet --no-compile --no-warn-conflicts --target "$folder" "transformers==$1"
    [[ -z ${4:-} ]] || "$python" -m pip install --quiet --no-compile --no-deps --target "$folder" "$4"
  fi
  echo "== transformers $1"
  PYTHONPATH=$folder${PYTHONPATH:+:$PYTHONPATH} accuracy check --python "$python" --groundtruth out/groundtruth \
    --task "$2" --task "$3" --locate || code=$?
  ((code == 1))
}

accuracy update --python "$python" --groundtruth out/groundtruth --reason "The installed release"
replay 4.45.2 llama accumulate
replay 4.47.1 gpt2 gpt2-accumulate
replay 4.51.3 llama ddp
# This one needs the accelerate of its time. With 1.16.0 the resume is right.
replay 4.57.1 llama resume accelerate==1.10.1
