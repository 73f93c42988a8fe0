name: Leaderboard

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install ".[docs]"
      - uses: ./.github/actions/downloads
      - name: Recompute every score
        # What is refused stops the deployment. An older version of a task has no key here, and had no rank anyway.
        shell: bash
        run: hbench verify --allow-unverified --json | tee "$RUNNER_TEMP/verification.json"
      - name: Build the manual
        run: HBENCH_REPOSITORY="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" sphinx-build --fail-on-warning docs build/manual
      - name: Build the site, unless an entry would lose its rank
        run: >-
          hbench leaderboard build --out site --verification "$RUNNER_TEMP/verification.json" --require-ranks
          --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --manual build/manual
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  deploy:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
