#!/usr/bin/env bash
# Start train.py on as many ranks as the run has.
set -euo pipefail
if [[ $ACCURACY_RANKS == 1 ]]; then
    exec "$ACCURACY_PYTHON" train.py "$@"
fi
exec "$ACCURACY_PYTHON" -m paddle.distributed.launch --host 127.0.0.1 --nproc_per_node "$ACCURACY_RANKS" \
    --log_dir "$ACCURACY_LOG_DIR" train.py "$@"
