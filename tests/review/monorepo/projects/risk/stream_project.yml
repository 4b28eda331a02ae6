project:
  name: risk
  description: Finds customers who spend unusually much.

sources:
  - name: paid_orders
    topic: orders.paid.v1

models:
  - name: big_spenders
    description: Customers who have spent over 5,000.
    owner: risk-team
    materialized: flink
    topic: {name: risk.big-spenders.v1}
    sql: |
      SELECT email, SUM(amount_cents) AS spent_cents
      FROM {{ source("paid_orders") }}
      GROUP BY email
      HAVING SUM(amount_cents) > 500000

exposures:
  - name: review_console
    type: application
    owner: risk-team
    consumes:
      - ref: big_spenders
