#!/usr/bin/env bash
# The components, with the state of the warm restarts uncorrected.
source "$(dirname "$0")/common.sh"

launch 1 components "$@"
