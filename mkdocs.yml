# `mkdocs serve` shows the manual. tests/test_docs.py builds it in strict mode.
site_name: accuracy
site_dir: build/manual
strict: true
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/
theme:
  name: readthedocs
  highlightjs: false # It would be loaded from the network.
  navigation_depth: 2
extra_css: [style.css]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Concepts: index.md
  - Guides:
      - guides/nightly.md
      - guides/own-trainer.md
      - guides/pull-request.md
      - guides/failed-night.md
      - guides/intended-change.md
      - guides/gpu.md
      - guides/noise.md
      - guides/machines.md
  - Reference:
      - reference/commands.md
      - reference/suite-keys.md
      - reference/judging.md
      - reference/launching.md
      - reference/probe.md
      - reference/changed-code.md
      - reference/file-formats.md
      - reference/log-formats.md
  - The built-in suite:
      - built-in/guards.md
      - built-in/recipes.md
      - built-in/defects.md
  - Figures:
      - evaluation.md
