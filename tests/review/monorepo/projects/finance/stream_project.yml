project:
  name: finance
  description: Revenue and refunds, for the books.

sources:
  - name: paid_orders
    topic: orders.paid.v1
  - name: refunds
    topic: orders.refunded.v1

models:
  - name: revenue
    description: What each country has paid, less refunds.
    owner: finance-team
    materialized: flink
    topic: {name: finance.revenue.v1}
    sql: |
      SELECT p.country, SUM(p.amount_cents - COALESCE(r.refund_cents, 0)) AS revenue_cents
      FROM {{ source("paid_orders") }} AS p
      LEFT JOIN {{ source("refunds") }} AS r ON p.order_id = r.order_id
      GROUP BY p.country

  - name: revenue_table
    owner: finance-team
    materialized: sink
    from: revenue
    sink:
      connector: jdbc-sink
      config:
        connection.url: jdbc:postgresql://db.example/books
        table.name.format: revenue

exposures:
  - name: revenue_by_country
    type: dashboard
    owner: controllers
    consumes:
      - ref: revenue_table
