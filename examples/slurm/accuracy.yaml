# Training under Slurm. Add your partition, account and GPUs to the srun and sbatch options.
schema: 1
defaults:
  # The clocks of `timeout` and `stall_timeout` start with the first log, and the queue may take this long.
  queue_timeout: 14400
  timeout: 1800
  # The GPUs are on the cluster, not on the machine that runs the check.
  gpus: 0

runs:
  # --label puts the rank before each line, and --quiet keeps "queued and waiting" from starting the clocks.
  # When the check stops the run, srun gets SIGTERM and cancels its job.
  interactive:
    command: [srun, --label, --quiet, --ntasks, 2, python3, train.py]
    ranks: 2
    steps: 30
    limits:
      loss: {atol: 1e-6}

  # The logs must be on a file system that both machines see.
  batch:
    script: submit.sh
    logs: out/rank*.log
    ranks: 2
    reference: interactive
