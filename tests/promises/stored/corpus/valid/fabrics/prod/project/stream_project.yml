project:
  name: fabrics-prod
runtime:
  kafka:
    bootstrap_servers: localhost:9092
sources:
  - name: raw
    topic: orders
models:
  - name: clean
    materialized: flink
    sql: SELECT * FROM {{ source("raw") }} WHERE id > 0
