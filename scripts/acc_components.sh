#!/usr/bin/env bash
# Every schedule and sampler against the truth; options of Adam, the clips and some layers against their formulas.
source "$(dirname "$0")/common.sh"

launch 1 components --corrections warm_restart_state "$@"
