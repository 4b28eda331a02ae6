project:
  name: selected-by-variable
sources:
  - name: raw
    topic: orders
models:
  - name: clean
    sql: SELECT id FROM {{ source("raw") }}
