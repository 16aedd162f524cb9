#!/usr/bin/env bash
# Start train.py on as many ranks as the run has.
set -euo pipefail
exec "$ACCURACY_PYTHON" -m torch.distributed.run --nproc-per-node "$ACCURACY_RANKS" --master-addr 127.0.0.1 train.py "$@"
