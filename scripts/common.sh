# shellcheck shell=bash disable=SC2034
# Sourced by every run's script: the core recipe, `pretrain RANKS [FLAG...]`, and the launch behind it.
#
#   ACCURACY_PYTHON   the interpreter that trains (default: the checkout's .venv, else python3)
#   ACCURACY_LOG_DIR  where workerlog.N goes (default: logs/manual/<run>)
#   ACCURACY_PACKAGE  the folder of the accuracy package (default: found from this file)
#   ACCURACY_DEVICE   cpu, xpu, or anything else for gpu; `--device` overrides it
#   ACCURACY_FAULT    a bug to plant, from `accuracy faults --list`
#
# On several machines, start the script on each with these:
#
#   ACCURACY_NNODES, ACCURACY_NODE_RANK   how many there are, and which this is, from 0
#   ACCURACY_MASTER   HOST:PORT of node 0, where the launchers meet
#   ACCURACY_HOST     this node's address, as the others reach it
set -euo pipefail

# Settings under which a bug matters: every token occurs, the weights are large enough for attention to tell positions
# apart, no constant of Adam is its default, and only the first replica loads the weights.
# recipes.sh says more.
strong=(
  --check_accuracy true --seed 1234 --global_batch_size 8 --lr_decay_style cosine --weight_decay 0.1
  --whole_vocabulary true --initializer_range 0.08 --broadcast_weights true
  --warmup_rate 0.3 --max_lr 2e-3 --min_lr 3e-4 --adam_beta1 0.8 --adam_beta2 0.95 --adam_epsilon 1e-5
)
# The recipe of the core tasks. Its clip lies inside the range of the gradient norm, and it trains on past the end of
# the decay. Raise the edition when you change it: a truth of another edition is then refused, and is no regression.
recipe=("${strong[@]}" --recipe_edition 2 --max_seq_len 64 --max_steps 20 --decay_steps 18 --max_lr 5e-3 --grad_clip 1.0)

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python=python3
[[ -x $root/.venv/bin/python ]] && python=$root/.venv/bin/python
python=${ACCURACY_PYTHON:-$python}
package=${ACCURACY_PACKAGE:-}
[[ -z $package && -d $root/accuracy/workloads ]] && package=$root/accuracy
[[ -z $package && -d $root/workloads ]] && package=$root
[[ -z $package ]] && package=$("$python" -c 'import accuracy; print(*accuracy.__path__)')
log_dir=${ACCURACY_LOG_DIR:-logs/manual/$(basename "$0" .sh)}
nodes=${ACCURACY_NNODES:-1}
node=${ACCURACY_NODE_RANK:-0}
# run.sh forks the ranks of a CPU run. The core scripts keep Paddle's launcher.
may_fork=false

# For checkpoints and plans, and for the launcher. It is removed when the script ends.
scratch=$(mktemp -d)
trap clean_up EXIT

pretrain() {
  launch "$1" pretrain "${recipe[@]}" "${@:2}"
}

# launch RANKS WORKLOAD [FLAG...]. A second launch of one script appends to the logs of the first.
launch() {
  local ranks=$1 workload=("$2") where=(--host 127.0.0.1) device
  shift 2
  case ${ACCURACY_DEVICE:-cpu} in
  cpu) ;;
  xpu) set -- --device xpu "$@" ;;
  *) set -- --device gpu "$@" ;;
  esac
  [[ -n ${ACCURACY_FAULT:-} ]] && workload=(wrapper "${workload[@]}")
  require_paddle
  device=$(device_in "$@")
  set_environment "$device"
  if ((nodes > 1)); then
    [[ -n ${ACCURACY_MASTER:-} && -n ${ACCURACY_HOST:-} && -n ${ACCURACY_NODE_RANK:-} ]] ||
      fail "on several nodes, set ACCURACY_MASTER, ACCURACY_HOST and ACCURACY_NODE_RANK too."
    ((ranks % nodes == 0 && node < nodes)) || fail "$ranks ranks cannot run as node $node of $nodes. Use another number."
    where=(--nnodes "$nodes" --rank "$node" --master "$ACCURACY_MASTER" --host "$ACCURACY_HOST")
  fi
  prepare_logs $((ranks / nodes))

  if $may_fork && [[ $device == cpu && $nodes == 1 ]]; then
    # With -S, Python starts in a third of the time, since it does not look at the installed packages.
    "$python" -S "$package/workloads/fork_client.py" "$log_dir" "$ranks" "${workload[@]}" "$@" &
  else
    "$python" "$package/workloads/start.py" launcher "$device" "${where[@]}" --nproc_per_node $((ranks / nodes)) \
      --log_dir "$scratch/launcher" "$package/workloads/start.py" "${workload[@]}" "$@" &
  fi
  wait $!
}

# The launcher dumps the whole environment, secrets included, into its log folder. It gets a private
# one, from which only the worker logs lead to the folder that people upload, under their global ranks.
prepare_logs() {
  local here=$1 index
  mkdir -p "$log_dir" "$scratch/launcher"
  log_dir=$(cd "$log_dir" && pwd)
  write_node_status running null
  for ((index = 0; index < here; index++)); do
    [[ -L $scratch/launcher/workerlog.$index ]] && continue
    : >"$log_dir/workerlog.$((node * here + index))"
    ln -s "$log_dir/workerlog.$((node * here + index))" "$scratch/launcher/workerlog.$index"
  done
}

write_node_status() {
  ((nodes > 1)) && [[ -d $scratch/launcher ]] || return 0
  echo "{\"state\": \"$1\", \"exit_code\": $2, \"seconds\": $SECONDS, \"node\": $node, \"nodes\": $nodes}" \
    >"$log_dir/status.node$node.json"
}

# Workers have sessions of their own, so only the launcher can end them.
clean_up() {
  local code=$? launcher state=exited
  for launcher in $(jobs -pr); do
    state=interrupted
    kill "$launcher" 2>/dev/null || true
  done
  wait
  write_node_status "$state" "$code"
  rm -rf "$scratch"
}

fail() {
  echo "error: $*" >&2
  exit 3
}

require_paddle() {
  # The fork server has asked this already.
  [[ -S ${ACCURACY_SERVER_DIR:-}/socket ]] && return
  "$python" -c 'import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))' \
    paddle paddlenlp && return
  fail "training needs Paddle and PaddleNLP, and $python lacks them. Install accuracy-suite" \
    "with its cpu or gpu extra (in a clone: pip install '.[cpu]'), or pass --python."
}

# The value of the last --device among these flags.
device_in() {
  local device=cpu previous='' flag
  for flag; do
    [[ $previous == --device ]] && device=$flag
    [[ $flag == --device=* ]] && device=${flag#*=}
    previous=$flag
  done
  echo "$device"
}

# set_environment DEVICE
set_environment() {
  # These would override the launcher's flags, or make it print the environment.
  unset POD_IP DISTRIBUTED_TRAINER_ENDPOINTS FLAGS_print_launcher_env "${!PADDLE_@}"
  ((nodes > 1)) || export GLOO_SOCKET_IFNAME=lo NCCL_SOCKET_IFNAME=lo
  # The libuv store aborts now and then at start-up.
  export FLAGS_tcp_store_using_libuv=${FLAGS_tcp_store_using_libuv:-0}

  if [[ $1 == cpu ]]; then
    # An empty list keeps a GPU build of Paddle off the GPUs, which this run was not given.
    export CUDA_VISIBLE_DEVICES=
    unset XPU_VISIBLE_DEVICES XPULINK_VISIBLE_DEVICES
    export PADDLE_DISTRI_BACKEND=gloo
    # One thread and MKL's vendor-neutral code path keep the rounding alike across CPUs.
    export OMP_NUM_THREADS=${OMP_NUM_THREADS:-1} MKL_CBWR=${MKL_CBWR:-COMPATIBLE}
    export FLAGS_new_executor_serial_run=${FLAGS_new_executor_serial_run:-1}
  else
    export FLAGS_cudnn_deterministic=${FLAGS_cudnn_deterministic:-1}
    export FLAGS_embedding_deterministic=${FLAGS_embedding_deterministic:-1}
    export NVIDIA_TF32_OVERRIDE=${NVIDIA_TF32_OVERRIDE:-0}
  fi
}
