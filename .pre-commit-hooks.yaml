- id: streamt-datahub-build
  name: streamt-datahub build --check
  description: Fail if the committed metadata file is not what the project builds.
  entry: streamt-datahub build --check
  args: [--output-file, catalog.json]
  language: python
  # A deleted file changes the build too, and pre-commit does not count it as a changed file.
  always_run: true
  pass_filenames: false
