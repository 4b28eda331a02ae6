project:
  name: shop
sources:
  - name: raw
    topic: orders
models:
  - name: clean
    materialized: flink
    sql: SELECT id FROM {{ source("raw") }}
  - name: audit
    materialized: flink
    topic: {name: shop.audit.v1}
    sql: SELECT id FROM {{ ref("clean") }}
