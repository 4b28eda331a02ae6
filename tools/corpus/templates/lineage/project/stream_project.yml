project:
  name: shop
sources:
  - name: raw
    topic: orders
models:
  - name: clean
    materialized: flink
    sql: SELECT id FROM {{ source("raw") }}
