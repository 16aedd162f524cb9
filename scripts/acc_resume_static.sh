#!/usr/bin/env bash
# Save and resume in the static graph.
source "$(dirname "$0")/common.sh"

resume static static "$@"
