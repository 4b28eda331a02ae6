project:
  name: sql-text
runtime:
  kafka:
    bootstrap_servers: broker.invalid:9092
sources:
  - name: raw
    topic: orders.raw
models:
  - name: clean
    materialized: flink
    sql: |
      -- SENTINEL_sql_comment
      SELECT SENTINEL_sql_column FROM {{ source("raw") }}
      WHERE token = 'SENTINEL_sql_literal'
