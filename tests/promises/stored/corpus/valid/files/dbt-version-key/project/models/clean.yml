version: 2
models:
  - name: clean
    sql: SELECT id FROM {{ source("raw") }}
