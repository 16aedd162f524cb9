name: pull request

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

concurrency:
  group: pull-request-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  accuracy:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      # HEAD is the pull request merged into its target, and HEAD^1 is that target.
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"

      # Each side trains in a mount namespace of its own, which Ubuntu allows only after this.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      # The Markdown report goes to the job summary by itself.
      - name: Train both sides, and compare them
        env:
          # The label speaks for the commits that its author saw, so it counts only in the event that adds it.
          # After a push, take it off and put it on again.
          ACCEPT: >-
            ${{ github.event.action == 'labeled' && github.event.label.name == 'accept-new-truth'
            && '--accept-new-truth' || '' }}
        run: scripts/nightly.sh --base HEAD^1 ${ACCEPT:+"$ACCEPT"}

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: pull-request-${{ github.run_number }}-${{ github.run_attempt }}
          path: logs/latest/
