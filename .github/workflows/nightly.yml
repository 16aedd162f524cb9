name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly

jobs:
  accuracy:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"

      # The earlier nights, for the history strip. Saved after a red night too.
      - uses: actions/cache/restore@v6
        with:
          path: logs
          key: nights-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nights-

      # Without this, a failed set-up would upload last night's reports as tonight's.
      - run: rm -f logs/latest

      # The Markdown report goes to the job summary by itself.
      - run: scripts/nightly.sh --all --keep 30

      - if: always()
        uses: actions/cache/save@v6
        with:
          path: logs
          key: nights-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: night-${{ github.run_number }}-${{ github.run_attempt }}
          path: logs/latest/
