#!/usr/bin/env bash
# The main job: set up if need be, then run and judge. Arguments go to `accuracy check`.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

is_our_report() {
  [[ -f $1 && ! -L $1 ]] && head --bytes=2048 -- "$1" |
    grep --quiet --extended-regexp '^  "verdict": "|^## accuracy: |<title>accuracy |<testsuite name="accuracy\.'
}

# Whoever reads `latest` or a report after a failed set-up must not take an earlier night for this one.
void_earlier_night() {
  local log_root=$root/logs option value
  while (($#)) && [[ $1 != -- ]]; do
    option=${1%%=*} value=${2:-}
    [[ $1 == *=* ]] && value=${1#*=}
    case $option in
    --log-root) log_root=$value ;;
    --json | --junit | --markdown | --html) if is_our_report "$value"; then rm -- "$value"; fi ;;
    esac
    shift
  done
  if [[ $(readlink -- "$log_root/latest") == ????-??-??T??????* ]]; then rm -- "$log_root/latest"; fi
}

is_bisecting=false locate=(--locate)
# git bisect reads only the exit code, so the search for the first wrong tensor would be wasted.
[[ " $* " == *" --bisect "* ]] && is_bisecting=true locate=()

# A whole night also trains a few random combinations. The date is their seed, so coverage grows night by night.
explore=()
[[ " $* " == *" --all "* && " $* " != *" --failed "* && " $* " != *" --logs"* ]] && ! $is_bisecting && explore=(--explore 12)

# As a trap, it also runs when a signal ends the job during set-up.
trap 'void_earlier_night "$@"' EXIT
if ! bash "$root/scripts/setup.sh"; then
  # Exit code 1 would read as a regression, and so would 3 to git bisect.
  $is_bisecting && exit 125
  exit 3
fi
trap - EXIT
exec "$root/.venv/bin/python" -m accuracy.check --reports "${locate[@]}" "${explore[@]}" --log-root "$root/logs" "$@"
