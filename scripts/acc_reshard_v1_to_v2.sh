#!/usr/bin/env bash
# Saved under sharding stage 1, which deals out whole tensors, and resumed under sharding v2.
source "$(dirname "$0")/recipes.sh"

reshard sharding_v1 sharding_v2 "$@"
