#!/usr/bin/env bash
# One card, dynamic graph: the reference. It also logs what each of two dp ranks should see.
source "$(dirname "$0")/common.sh"

pretrain 1 --graph dygraph --report_shards 2 "$@"
