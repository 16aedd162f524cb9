# PyTorch on CPU: one process against DistributedDataParallel under torchrun.
schema: 1
defaults:
  private_network: true
  env: {OMP_NUM_THREADS: 1, MKL_CBWR: COMPATIBLE, GLOO_SOCKET_IFNAME: lo}

runs:
  single:
    command: [python, train.py]
    steps: 30
    limits:
      loss: {atol: 5e-6}
      lr: {rtol: 1e-5}
      grad_norm: {rtol: 1e-4}

  ddp:
    command: [torchrun, --nproc-per-node, 2, --master-addr, 127.0.0.1, train.py]
    reference: single
    # Both ranks print to one stream, each line with its rank and its own shard's loss.
    ranks: 2
    combine: mean
    replicas: [weight_sum]
