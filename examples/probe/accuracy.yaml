# A PyTorch trainer that prints nothing. The probe supplies the metrics, and every run must agree with one process.
schema: 1
defaults:
  probe: true
  private_network: true
  env: {OMP_NUM_THREADS: 1, MKL_CBWR: COMPATIBLE, GLOO_SOCKET_IFNAME: lo}

matrix:
  gpt:
    command: [python, train.py]
    steps: 10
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
      parallel:
        none: {args: [single]}
        ddp:
          command: &two_ranks [python, -m, torch.distributed.run, --nproc-per-node, 2, --master-addr, 127.0.0.1, train.py]
          args: [ddp_strided]
          ranks: 2
          facts: {parallel: {equals: DistributedDataParallel}}
        fsdp2: {command: *two_ranks, args: [fsdp2], ranks: 2, facts: {parallel: {equals: FSDP2}}}
        tp: {command: *two_ranks, args: [tp], ranks: 2, facts: {parallel: {equals: DTensor}}}
        pp: {command: *two_ranks, args: [pp], ranks: 2, facts: {parallel: {equals: PipelineStage}}}
      micro_batches: {one: {}, two: {args: [--accumulate, 2]}}
      checkpoint: {none: {}, blocks: {args: [--checkpoint]}}
      compile: {none: {}, blocks: {args: [--compile]}}
    runs:
      planted: {options: {parallel: fsdp2}}
