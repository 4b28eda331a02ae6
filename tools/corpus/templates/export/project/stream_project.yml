project:
  name: shop
runtime:
  kafka:
    bootstrap_servers: broker.invalid:9092
sources:
  - name: raw
    topic: orders
models:
  - name: clean
    materialized: flink
    sql: SELECT id FROM {{ source("raw") }}
