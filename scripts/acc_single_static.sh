#!/usr/bin/env bash
# One card, a static Program in Paddle's executor.
source "$(dirname "$0")/common.sh"

pretrain 1 --graph static "$@"
