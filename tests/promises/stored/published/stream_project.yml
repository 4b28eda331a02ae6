project: {name: shop}
sources:
  - {name: raw, topic: raw, description: Orders., tags: [gold], owner: data}
models:
  - name: clean
    materialized: flink
    sql: SELECT id FROM {{ source("raw") }}
tests:
  - {name: filled, model: clean, type: schema, assertions: [{not_null: {columns: [id]}}]}
