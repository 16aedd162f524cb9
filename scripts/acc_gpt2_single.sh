#!/usr/bin/env bash
# The evaluation loss of pretrained GPT-2, which this run downloads.
source "$(dirname "$0")/common.sh"

evaluate 1 "${gpt2[@]}" "$@"
