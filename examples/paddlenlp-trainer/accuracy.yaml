# PaddleNLP's own Trainer, with its own log lines: one card against data parallel.
schema: 1
jobs: 2
defaults:
  private_network: true
  env: {OMP_NUM_THREADS: 1, MKL_CBWR: COMPATIBLE}

runs:
  single:
    command: [python, train.py]
    steps: 20
    limits:
      loss: {atol: 5e-6}
      lr: {rtol: 1e-5}

  dp:
    command: [python, -m, paddle.distributed.launch, --host, 127.0.0.1, --nproc_per_node, 2, --log_dir, out, train.py]
    env: {PADDLE_DISTRI_BACKEND: gloo, GLOO_SOCKET_IFNAME: lo, FLAGS_tcp_store_using_libuv: 0}
    reference: single
    # The launcher appends to these files. Only what this launch added is read.
    logs: out/workerlog.*
    ranks: 2
    # Rank 0 alone logs, and its loss is the mean of the ranks.
    combine: one
