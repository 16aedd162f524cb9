#!/usr/bin/env bash
# Save and resume in the dynamic graph.
source "$(dirname "$0")/common.sh"

resume dygraph dygraph "$@"
