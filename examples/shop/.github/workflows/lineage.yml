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
      # To accept a finding, paste the lines at the end of this report into streamt-review.yml.
      - name: Say what this pull request breaks, and where personal data now flows
        run: >-
          streamt-datahub diff --base origin/main --fail-on breaking --fail-on sensitive
          --format github
      - name: Put the report in the job's summary
        if: ${{ !cancelled() }}
        continue-on-error: true # The step above has failed the job already.
        run: >-
          streamt-datahub diff --base origin/main --fail-on breaking --fail-on sensitive
          --format markdown >> "$GITHUB_STEP_SUMMARY"
