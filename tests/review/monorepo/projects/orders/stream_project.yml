project:
  name: orders
  description: Orders, from the checkout to the topics that other teams read.

sources:
  - name: checkouts
    topic: checkout.events.v1
    columns:
      - {name: order_id, type: STRING}
      - {name: email, type: STRING}
      - {name: country, type: STRING}
      - {name: amount_cents, type: BIGINT}
      - {name: status, type: STRING}

models:
  - name: paid_orders
    description: Each order once it is paid.
    owner: orders-team
    tags: [pii]
    materialized: flink
    topic: {name: orders.paid.v1}
    sql: |
      SELECT order_id, email, country, amount_cents
      FROM {{ source("checkouts") }}
      WHERE status = 'PAID'

  - name: refunded_orders
    description: Each order that was paid back.
    owner: orders-team
    materialized: flink
    topic: {name: orders.refunded.v1}
    sql: |
      SELECT order_id, amount_cents AS refund_cents
      FROM {{ source("checkouts") }}
      WHERE status = 'REFUNDED'
