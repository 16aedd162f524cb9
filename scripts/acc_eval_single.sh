#!/usr/bin/env bash
# The evaluation loss of one whole model. The vocabulary is odd, like GPT-2's.
source "$(dirname "$0")/common.sh"

evaluate 1 --vocab_size 999 "$@"
