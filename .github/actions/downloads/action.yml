name: Downloads
description: >-
  Puts every pinned upstream file into hbench's cache, and names that folder in HBENCH_MIRROR. It fails if a download
  does. hbench must be installed.

runs:
  using: composite
  steps:
    - id: restore
      uses: actions/cache/restore@v5
      with:
        path: ~/.cache/hbench/downloads
        key: downloads-${{ hashFiles('tasks/hbench_tasks/*/sources.json') }}-whole
        restore-keys: downloads-
    - id: download
      shell: bash
      run: |
        python .github/scripts/download-pinned
        echo "HBENCH_MIRROR=$HOME/.cache/hbench/downloads" >> "$GITHUB_ENV"
    # What a failed download got is saved under a key of its own, so that the next run goes on from there.
    - if: always() && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ~/.cache/hbench/downloads
        key: >-
          ${{ steps.download.outcome == 'success' && steps.restore.outputs.cache-primary-key
          || format('downloads-part-{0}-{1}', github.run_id, github.run_attempt) }}
