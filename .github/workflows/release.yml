# Needs the secret HF_TOKEN in the environment `hub`. docs/hub.md has the steps.
name: Publish to the Hub

on:
  workflow_dispatch:
    inputs:
      owner:
        description: The Hub user or organisation. Each task goes to OWNER/hbench-TASK.
        required: true
      tasks:
        description: Tasks, separated by spaces. By default, the core suite.

permissions:
  contents: read

concurrency:
  group: hub

jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    environment: hub
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # Editable, so that --pin writes the manifests of this checkout.
      - run: pip install -e ".[hub]"
      - uses: ./.github/actions/downloads
      - name: Publish and pin
        shell: bash
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
          OWNER: ${{ inputs.owner }}
          TASKS: ${{ inputs.tasks }}
        run: |
          core=$(hbench tasks --json | jq -r '[.tasks[] | select(.suite == "core").name] | join(" ")')
          read -ra tasks <<< "${TASKS:-$core}"
          for task in "${tasks[@]}"; do
            hbench data publish "$task" --repo "$OWNER/hbench-$task" --pin
          done
      - name: Propose the pins
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git diff --quiet -- tasks && exit 0
          branch="pin-hub-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git switch -c "$branch"
          git commit -m "Pin the Hub copies" -m "Each revision is recorded with the SHA-256 of its files." -- tasks
          git push origin "$branch"
          gh pr create --head "$branch" --base "$GITHUB_REF_NAME" --fill
