project:
  name: local-macro
sources:
  - name: shard_0
    topic: shard_0
  - name: shard_6
    topic: shard_6
models:
  - name: clean
    macro: pick
