project: {name: shop}
sources:
  - name: raw
    topic: raw
    columns: [{name: id}, {name: email, classification: sensitive}]
models:
  - name: clean
    description: Each order.
    owner: pay
    materialized: flink
    sql: SELECT id, email FROM {{ source("raw") }}
  - name: old
    description: No longer needed.
    owner: pay
    tags: [gold]
    materialized: flink
    sql: SELECT id FROM {{ source("raw") }}
