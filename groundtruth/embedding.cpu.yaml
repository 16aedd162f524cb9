# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: embedding
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-25
commit: 945a83a72780
reference: acc_embedding_data
environment:
  device: cpu
  processor: AMD EPYC
  python: 3.11.7
  paddlepaddle: 3.3.1
  paddle_commit: 7688495538f4d6c1893f084dd238a402e8f68ab6
  paddlenlp: 3.0.0b4
  numpy: 1.26.4
facts:
  data_digest: sha256:14477ca399a3c2e6
