project:
  name: marketing
  description: Finds the customers who come back.

runtime:
  kafka:
    bootstrap_servers: ${KAFKA_BOOTSTRAP_SERVERS}
  flink:
    default: main
    clusters:
      main:
        rest_url: ${FLINK_REST_URL}
        sql_gateway_url: ${FLINK_SQL_GATEWAY_URL}

sources:
  - name: sales
    topic: checkout.sales.v1 # The checkout project writes it.
    columns: # Only those that this project reads.
      - {name: email, type: STRING}
      - {name: total_cents, type: BIGINT}
      - {name: paid_at, type: TIMESTAMP(3)}
    event_time:
      column: paid_at
      watermark: {strategy: bounded_out_of_orderness, max_out_of_orderness_ms: 60000}

models:
  - name: customer_value
    description: What each customer has spent on each day.
    owner: marketing-team
    materialized: flink
    topic: {name: marketing.customer-value.v1}
    # A window writes each result once. A plain GROUP BY would update it, which this topic refuses.
    sql: |
      SELECT email AS customer_key, window_start AS spent_on,
             COUNT(*) AS orders, SUM(total_cents) AS spent_cents
      FROM TABLE(TUMBLE(TABLE {{ source("sales") }}, DESCRIPTOR(paid_at), INTERVAL '1' DAY))
      GROUP BY email, window_start, window_end

exposures:
  - name: loyalty_service
    type: application
    description: Gives a discount to the best customers.
    owners: [{name: marketing-team}]
    consumes: [{ref: customer_value}]
    columns: [{name: customer_key}, {name: spent_cents}]
