#!/usr/bin/env bash
# Starts every built-in run but the six core ones.
#
#   run.sh NAME [FLAG...]       by hand: the run of this name, as `accuracy list` or a report gives it
#   run.sh WORKLOAD [FLAG...]   as the suite does: a module of accuracy/workloads, on ACCURACY_RANKS ranks
#   run.sh --serve              the fork server, which the checker starts
#
# Among the flags, this script takes the following itself:
#
#   $llama, $small, ...         the flags that recipes.sh or common.sh has under that name
#   $scratch                    in any flag: a folder that lasts as long as the run
#   --launchN 'FLAG...'         flags for launch N alone, as in --launch2 '--resume_from $scratch/model_7'.
#                               The run has as many launches as the highest N, and they append to the same logs.
#   --ranks N                   another number of ranks, for one launch
#   --tune                      first let the tuner plan for these flags, and then train with its plan
source "$(dirname "$0")/recipes.sh"

[[ $OSTYPE == linux* && -z ${ACCURACY_STOCK_START:-} ]] && may_fork=true

serve() {
  require_paddle
  set_environment cpu
  rm -rf "$scratch"
  exec "$python" "$package/workloads/start.py" fork_server
}

# start_by_name NAME [FLAG...]. Only the checker can read the suite. It starts this script again, with the run's flags.
start_by_name() {
  local suite=$root/scripts/suite.yaml
  [[ -f $suite ]] || suite=$root/accuracy.yaml
  rm -rf "$scratch"
  exec "$python" -c 'import sys; sys.path[0] = sys.argv.pop(1); from accuracy.launch.by_hand import main; main()' \
    "$(dirname "$package")" "$suite" "$@"
}

# plan DEVICES [FLAG...]. It takes one process, and writes no log.
plan() {
  require_paddle
  set_environment cpu
  FLAGS_enable_pir_api=0 "$python" "$package/workloads/start.py" tuner "${@:2}" --device cpu \
    --cluster_devices "$1" --save_plan "$scratch/plan.json"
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
  local number=$1 ranks=${ACCURACY_RANKS:-1} words=() own array tune=false
  shift
  while (($#)); do
    case $1 in
    '$scratch'*) words+=("$scratch${1#'$scratch'}") ;;
    '$'*)
      array="${1#'$'}[@]"
      [[ -n ${!array+found} ]] || fail "recipes.sh has no flags called $1"
      words+=("${!array}")
      ;;
    --tune) tune=true ;;
    --ranks) ranks=$2 && shift ;;
    "--launch$number") read -ra own <<<"$2" && set -- "$1" "${own[@]}" "${@:3}" ;;
    --launch[1-9]) shift ;;
    *) words+=("${1//'$scratch'/"$scratch"}") ;;
    esac
    shift
  done
  if $tune; then
    (plan "$ranks" "${words[@]:1}")
    words+=(--mp_plan "$scratch/plan.json")
  fi
  launch "$ranks" "${words[@]}"
}

(($#)) || fail "name a run, as in: scripts/run.sh acc_llama_dp"
[[ $1 == --serve ]] && serve
[[ -f $package/workloads/$1.py || -d $package/workloads/$1 ]] || start_by_name "$@"
count_launches "$@"
for ((number = 1; number <= launches; number++)); do
  start_launch "$number" "$@"
done
