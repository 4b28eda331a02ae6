project:
  name: marketing
  description: Finds the customers who come back.

runtime:
  kafka:
    bootstrap_servers: ${KAFKA_BOOTSTRAP_SERVERS}

sources:
  - name: sales
    topic: checkout.sales.v1 # The checkout project writes it, so its columns are known.

models:
  - name: customer_value
    description: What each customer has spent.
    owner: marketing-team
    materialized: flink
    topic: {name: marketing.customer-value.v1}
    sql: |
      SELECT email AS customer_key, COUNT(*) AS orders, SUM(total_cents) AS spent_cents
      FROM {{ source("sales") }}
      GROUP BY email

exposures:
  - name: loyalty_service
    type: application
    description: Gives a discount to the best customers.
    owners: [{name: marketing-team}]
    consumes: [{ref: customer_value}]
    columns: [{name: customer_key}, {name: spent_cents}]
