project:
  name: utf16-cut-short
