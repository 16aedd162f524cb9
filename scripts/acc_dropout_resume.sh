#!/usr/bin/env bash
# A new process must go on with the masks of the unbroken run.
source "$(dirname "$0")/recipes.sh"

resume dygraph dygraph "${dropout[@]}" "$@"
