#!/usr/bin/env bash
# Starts every built-in run but the six core ones.
#
#   run.sh NAME [FLAG...]       by hand: the run of this name, as `accuracy list` or a report gives it
#   run.sh WORKLOAD [FLAG...]   as the suite does: a module of accuracy/workloads, on ACCURACY_RANKS ranks
#   run.sh --serve              the fork server, which the checker starts
#
# Among the flags, this script takes the following itself:
#
#   $small, $recipe, $strong    the flags that common.sh has under that name
#   $scratch                    in any flag: a folder that lasts as long as the run
#   --launchN 'FLAG...'         flags for launch N alone, as in --launch2 '--resume_from $scratch/model_7'.
#                               The run has as many launches as the highest N, and they append to the same logs.
#   --ranks N                   another number of ranks, for one launch
source "$(dirname "$0")/common.sh"

[[ $OSTYPE == linux* && -z ${ACCURACY_STOCK_START:-} ]] && may_fork=true

serve() {
  set_environment cpu
  clean_up
  exec "$python" "$package/workloads/start.py" fork_server
}

count_launches() {
  local word
  launches=1
  for word; do
    [[ $word == --launch[1-9] ]] && ((${word#--launch} > launches)) && launches=${word#--launch}
  done
  return 0
}

# start_launch NUMBER WORKLOAD [FLAG...]
# shellcheck disable=SC2016  # The words with a dollar sign are meant as they stand.
start_launch() {
  local number=$1 ranks=${ACCURACY_RANKS:-1} words=() own
  shift
  while (($#)); do
    case $1 in
    '$small') words+=("${small[@]}") ;;
    '$recipe') words+=("${recipe[@]}") ;;
    '$strong') words+=("${strong[@]}") ;;
    --ranks) ranks=$2 && shift ;;
    "--launch$number") read -ra own <<<"$2" && set -- "$1" "${own[@]}" "${@:3}" ;;
    --launch[1-9]) shift ;;
    *) words+=("${1//'$scratch'/"$scratch"}") ;;
    esac
    shift
  done
  launch "$ranks" "${words[@]}"
}

(($#)) || fail "name a run, as in: scripts/run.sh acc_llama_dp"
[[ $1 == --serve ]] && serve
count_launches "$@"
for ((number = 1; number <= launches; number++)); do
  start_launch "$number" "$@"
done
