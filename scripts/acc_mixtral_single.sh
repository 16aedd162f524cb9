#!/usr/bin/env bash
# Mixtral on one card.
source "$(dirname "$0")/recipes_moe.sh"

pretrain 1 "${mixtral[@]}" --corrections "$mixtral_corrections" --report_shards 2 "$@"
