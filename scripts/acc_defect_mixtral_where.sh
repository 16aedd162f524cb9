#!/usr/bin/env bash
# Known defect: Mixtral crashes on the shape of its experts' indices.
source "$(dirname "$0")/recipes_moe.sh"

uncorrected mixtral mixtral_where "$mixtral_corrections" "$@"
