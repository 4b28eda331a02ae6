project: {name: shop}
sources:
  - name: orders
    topic: orders
    columns: [{name: id, type: INT}, {name: total, type: INT}]
models:
  - name: paid
    materialized: flink
    sql: SELECT id FROM {{ source("orders") }}
  - name: totals
    materialized: flink
    sql: SELECT total FROM {{ ref("paid") }}
