schema: 1
defaults:
  read: {encoding: utf-8, columns: {gnorm_raw: grad_norm}}
fact_sets:
  one_card: {ranks: {equals: 1}}
runs:
  exact:
    command: [bash, train.sh, exact]
    steps: 12
    limits: {loss: {atol: 1e-6}, grad_norm: {rtol: 1e-4}, lr: {rtol: 1e-3}}
    proves: [one_card]
  own:
    command: [bash, train.sh, noisy]
    reference: exact
    own_truth: true
    reference_limits: {loss: {atol: 1e-3}}
  known:
    command: [bash, train.sh, known]
    reference: exact
    known_defect: {reason: An offset, findings: [out_of_tolerance], metric: loss, first_bad_step: 1, sizes: {}}
  noisy:
    command: [bash, train.sh, noisy]
    steps: 12
    limits: {loss: noise}
  measured:
    command: [bash, train.sh, noisy]
    steps: 12
    limits: {loss: {atol: 1e-6}}
  probed:
    command: [python, train.py]
    probe: true
    steps: 3
    limits: {loss: {atol: 1e-6}}
calibrated:
  cpu:
    measured:
      reason: Seeds
      date: 2026-12-26
      samples: 3
      precision: []
      limits:
        loss: {atol: 0.0006}
      replaces: {loss: {atol: 1.0e-06}}
