# DeepSpeed's ZeRO 1, 2 and 3 on two ranks, against plain PyTorch in one process.
schema: 1
defaults:
  probe: true
  private_network: true
  env: {DS_ACCELERATOR: cpu, OMP_NUM_THREADS: 1, GLOO_SOCKET_IFNAME: lo}

matrix:
  zero:
    command: [python, train.py]
    steps: 6
    limits:
      loss: {atol: 1e-6, rtol: 5e-7}
      lr: {rtol: 1e-5}
      lr_sum: {rtol: 1e-5}
      grad_norm: {rtol: 1e-4}
      clipped_grad_norm: {rtol: 1e-4}
      update_norm: {rtol: 1e-3}
      param_norm: {rtol: 1e-4}
      input_count: {atol: 0}
      input_checksum: {atol: 1e-4}
    options:
      stage:
        none: {}
        zero1:
          command: &two_ranks [python, -m, torch.distributed.run, --nproc-per-node, 2, --master-addr, 127.0.0.1, train.py]
          args: [--stage, 1]
          ranks: 2
          facts: {parallel: {equals: ZeRO1}}
        zero2: {command: *two_ranks, args: [--stage, 2], ranks: 2, facts: {parallel: {equals: ZeRO2}}}
        zero3: {command: *two_ranks, args: [--stage, 3], ranks: 2, facts: {parallel: {equals: ZeRO3}}}
      micro_batches: {one: {}, two: {args: [--accumulate, 2]}}
    runs:
      planted: {options: {stage: zero3}}
