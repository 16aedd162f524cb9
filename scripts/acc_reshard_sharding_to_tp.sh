#!/usr/bin/env bash
# Saved under sharding v2, resumed under tensor parallel.
source "$(dirname "$0")/recipes.sh"

reshard sharding_v2 tensor_parallel --corrections llama_head_shards "$@"
