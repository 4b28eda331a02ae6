name: Lineage

on: pull_request

permissions:
  contents: read

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The merge base with main must be in the clone.
          persist-credentials: false
      # Set this variable of the repository to the wheel's URL, or to a git+https URL of the source.
      - run: pipx install "$PACKAGE"
        env:
          PACKAGE: ${{ vars.STREAMT_DATAHUB_PACKAGE }}
      # With `shell: bash`, the step fails when the command does, after tee has written the report.
      - name: Say what this pull request breaks
        shell: bash
        run: |
          streamt-datahub diff --base origin/main --fail-on breaking --format markdown |
            tee -a "$GITHUB_STEP_SUMMARY"
