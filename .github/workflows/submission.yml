# The pull request is read as data. Only the base branch's code runs, with a read-only token and no secret.
name: Submission

on:
  pull_request:
    # No filter on paths: GitHub applies one to the first files of a large diff only.
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

concurrency:
  group: submission-${{ github.ref }}
  cancel-in-progress: true

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Get the base branch
        uses: actions/checkout@v6
        with:
          ref: ${{ github.base_ref }}
          path: base
          persist-credentials: false
      - name: Get the submissions as they would be merged
        uses: actions/checkout@v6
        with:
          path: proposed
          sparse-checkout: submissions
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install ./base
      - name: Get the downloads that the base branch cached
        # hbench checks each file's digest, and downloads any that the submission needs and the cache lacks.
        uses: actions/cache/restore@v5
        with:
          path: ~/.cache/hbench/downloads
          key: downloads-${{ hashFiles('base/tasks/hbench_tasks/*/sources.json') }}-whole
          restore-keys: downloads-
      - name: Recompute the scores and ranks
        shell: bash
        env:
          # Adding the label allows the commit that the maintainer saw, and no later push.
          CHANGES_ALLOWED: ${{ github.event.action == 'labeled' && github.event.label.name == 'changes-allowed' }}
        run: base/.github/scripts/check-submissions proposed | tee -a "$GITHUB_STEP_SUMMARY"
