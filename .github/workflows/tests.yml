name: Tests

on:
  push:
    branches: [main]
  pull_request:
    # A submission alone has its own check.
    paths-ignore: ["submissions/**"]

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # The tests on real data skip without a mirror.
      - run: pip install .
      - uses: ./.github/actions/downloads
      - run: .ci/run
