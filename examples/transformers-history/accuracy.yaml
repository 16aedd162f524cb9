# Four modes of Hugging Face's Trainer, each of which one release got wrong. replay.sh switches the releases.
schema: 1
defaults:
  probe: true
  private_network: true
  env: {OMP_NUM_THREADS: 1, MKL_CBWR: COMPATIBLE, GLOO_SOCKET_IFNAME: lo, HF_HUB_OFFLINE: 1}

runs:
  llama:
    command: [python, train.py]
    steps: 16
    limits: &limits
      loss: {atol: 5e-6}
      lr: {rtol: 1e-5}
      grad_norm: {rtol: 1e-4}
      param_norm: {rtol: 1e-4}
      input_count: {atol: 0}
      input_checksum: {atol: 1e-4}
  accumulate:
    command: [python, train.py, --accumulate, 4]
    reference: llama
  ddp:
    command: [python, -m, torch.distributed.run, --nproc-per-node, 2, --master-addr, 127.0.0.1, train.py]
    reference: llama
    ranks: 2
  resume:
    command: [python, train.py, --pause, 8]
    reference: llama

  gpt2:
    command: [python, train.py, --model, gpt2]
    steps: 16
    limits: *limits
  gpt2-accumulate:
    command: [python, train.py, --model, gpt2, --accumulate, 4]
    reference: gpt2
