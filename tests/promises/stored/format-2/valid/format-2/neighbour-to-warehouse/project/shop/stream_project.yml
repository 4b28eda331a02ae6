project:
  name: shop
sources:
  - name: changes
    topic: changes
models:
  - name: orders
    materialized: flink
    security:
      classification: {email: sensitive}
    sql: SELECT after.id, after.email FROM {{ source("changes") }}
