#!/usr/bin/env bash
# Saved under tensor parallel, resumed under sharding v2.
source "$(dirname "$0")/recipes.sh"

reshard tensor_parallel sharding_v2 --corrections llama_head_shards "$@"
