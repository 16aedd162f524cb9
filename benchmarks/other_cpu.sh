#!/usr/bin/env bash
# Does the truth hold on another x86 CPU? Runs `check` with the workers emulated by qemu-user, so that
# Paddle, oneDNN, MKL and the C library choose their kernels for that CPU. Minutes a run.
#
#   benchmarks/other_cpu.sh Haswell [check arguments...]      (`qemu-x86_64 -cpu help` lists the models)
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
export NATIVE_PYTHON=${ACCURACY_PYTHON:-$root/.venv/bin/python} QEMU_CPU=${1:?name a CPU model}
shift

wrappers=$(mktemp -d)
trap 'rm -rf "$wrappers"' EXIT
cat >"$wrappers/emulated" <<'END'
#!/usr/bin/env bash
exec qemu-x86_64 "$NATIVE_PYTHON" "$@"
END
# The launcher runs natively, and starts its workers with `sys.executable`.
cat >"$wrappers/python" <<'END'
#!/usr/bin/env bash
[[ $2 == launcher ]] || exec "$NATIVE_PYTHON" "$@"
exec "$NATIVE_PYTHON" -c 'import runpy, sys; _, sys.executable, *sys.argv = sys.argv
runpy.run_path(sys.argv[0], run_name="__main__")' "$(dirname "$0")/emulated" "$@"
END
chmod +x "$wrappers"/*

"$NATIVE_PYTHON" -m accuracy.check --python "$wrappers/python" --timeout 3600 "$@"
