project:
  name: utf16-big-endian
