# A PyTorch trainer that prints nothing, in five layouts. The probe supplies the metrics.
schema: 1
defaults:
  probe: true
  private_network: true
  env: {OMP_NUM_THREADS: 1, MKL_CBWR: COMPATIBLE, GLOO_SOCKET_IFNAME: lo}

recipes:
  gpt:
    reference: single
    steps: 10
    replicas: [weights_crc]
    limits:
      loss: {atol: 5e-6}
      lr: {rtol: 1e-5}
      grad_norm: {rtol: 1e-4}
      param_norm: {rtol: 1e-4}
      input_count: {atol: 0}
      input_checksum: {atol: 1e-4}

runs:
  single:
    command: [python, train.py, single]
    recipe: gpt
  ddp:
    command: [python, -m, torch.distributed.run, --nproc-per-node, 2, --master-addr, 127.0.0.1, train.py, ddp_strided]
    recipe: gpt
    ranks: 2
    facts: {parallel: {equals: DistributedDataParallel}}
  fsdp2:
    command: [python, -m, torch.distributed.run, --nproc-per-node, 2, --master-addr, 127.0.0.1, train.py, fsdp2]
    recipe: gpt
    ranks: 2
    facts: {parallel: {equals: FSDP2}}
  tp:
    command: [python, -m, torch.distributed.run, --nproc-per-node, 2, --master-addr, 127.0.0.1, train.py, tp]
    recipe: gpt
    ranks: 2
    facts: {parallel: {equals: DTensor}}
  pp:
    command: [python, -m, torch.distributed.run, --nproc-per-node, 2, --master-addr, 127.0.0.1, train.py, pp]
    recipe: gpt
    ranks: 2
    facts: {parallel: {equals: PipelineStage}}
