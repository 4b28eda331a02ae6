"""The reader: files to snapshot. The only code that knows YAML, SQL or Jinja."""
