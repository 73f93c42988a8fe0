# The pull request is read as data. Only the base branch's code runs, with a read-only token and no secret.
name: Submission

on:
  pull_request:
    paths: ["submissions/**"]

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
        uses: actions/checkout@v4
        with:
          ref: ${{ github.base_ref }}
          path: base
          persist-credentials: false
      - name: Get the submissions as they would be merged
        uses: actions/checkout@v4
        with:
          path: proposed
          sparse-checkout: submissions
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install ./base
      - name: Recompute the scores and ranks
        shell: bash
        run: base/.github/scripts/check-submissions proposed | tee -a "$GITHUB_STEP_SUMMARY"
