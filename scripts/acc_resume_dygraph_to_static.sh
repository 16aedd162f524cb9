#!/usr/bin/env bash
# A dygraph checkpoint initialises a static run.
source "$(dirname "$0")/common.sh"

resume dygraph static "$@"
