# TRL's SFTTrainer and DPOTrainer with LoRA. Each method's runs must agree with its plain run.
schema: 1
defaults:
  probe: true
  private_network: true
  env: {OMP_NUM_THREADS: 1, GLOO_SOCKET_IFNAME: lo, HF_HUB_OFFLINE: 1}

matrix:
  lora:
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
    reference_takes: [method]
    options:
      method: {sft: {args: [sft]}, dpo: {args: [dpo]}}
      parallel:
        none: {}
        ddp:
          command: [python, -m, torch.distributed.run, --nproc-per-node, 2, --master-addr, 127.0.0.1, train.py]
          ranks: 2
          facts: {parallel: {equals: DistributedDataParallel}}
      micro_batches: {one: {}, two: {args: [--accumulate, 2]}}
      checkpoint: {none: {}, layers: {args: [--checkpoint]}}
    runs:
      planted: {options: {method: dpo}}
