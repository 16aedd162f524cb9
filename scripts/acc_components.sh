#!/usr/bin/env bash
# Every schedule and sampler against the truth; the options of AdamW and the clips against their formulas.
source "$(dirname "$0")/common.sh"

launch 1 components --corrections warm_restart_state "$@"
