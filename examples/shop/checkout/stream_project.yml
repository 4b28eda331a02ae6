project:
  name: checkout
  description: Orders, from the shop's database to the warehouse and to other teams.

runtime:
  kafka:
    bootstrap_servers: ${KAFKA_BOOTSTRAP_SERVERS}
  flink:
    default: main
    clusters:
      main:
        rest_url: ${FLINK_REST_URL}
        sql_gateway_url: ${FLINK_SQL_GATEWAY_URL}
  connect:
    default: main
    clusters:
      main:
        rest_url: ${CONNECT_REST_URL}

sources:
  - name: order_changes
    description: Each change to the orders table, from Debezium, as JSON.
    topic: shopdb.public.orders
    owner: checkout-team
    freshness: {max_lag_seconds: 300}
    columns: # streamt makes Flink's table from this list.
      - {name: before, type: "ROW<id BIGINT, email STRING, country STRING, total_cents BIGINT>"}
      - {name: after, type: "ROW<id BIGINT, email STRING, country STRING, total_cents BIGINT>"}
      - {name: op, type: STRING, description: "c, u, d or r: created, updated, deleted or read."}
      - {name: ts_ms, type: BIGINT}

  - name: payments
    description: Each attempt to charge a card.
    topic: psp.payments.v1
    owner: payments-team
    columns:
      - {name: order_id, type: BIGINT}
      - {name: status, type: STRING}
      - {name: card_last4, type: STRING, classification: confidential}
      - {name: paid_at, type: TIMESTAMP(3)}

models:
  - name: orders
    description: Each order as it was placed.
    owner: checkout-team
    materialized: flink
    topic: {name: checkout.orders.v1}
    security:
      # Whatever is made from these fields inherits the class.
      classification: {before.email: sensitive, after.email: sensitive}
    # streamt takes a ROW's field for a STRING, unless it is cast.
    sql: |
      SELECT CAST(after.id AS BIGINT) AS order_id, after.email, after.country,
             CAST(after.total_cents AS BIGINT) AS total_cents
      FROM {{ source("order_changes") }}
      WHERE op = 'c'

  - name: paid_orders
    description: Each order once its payment is captured.
    owner: checkout-team
    materialized: flink
    topic: {name: checkout.paid-orders.v1}
    flink: {state_ttl_ms: 86400000} # An order waits a day for its payment.
    sql: |
      SELECT o.order_id, o.email, o.country, o.total_cents, p.card_last4, p.paid_at
      FROM {{ ref("orders") }} AS o
      JOIN {{ source("payments") }} AS p ON p.order_id = o.order_id
      WHERE p.status = 'CAPTURED'

  - name: sales
    description: Paid orders for other teams, with the e-mail address hashed.
    owner: checkout-team
    materialized: flink
    topic: {name: checkout.sales.v1}
    contract:
      columns:
        - {name: order_id, type: BIGINT}
        - {name: email, type: STRING, description: A hash that tells customers apart.}
        - {name: country, type: STRING}
        - {name: total_cents, type: BIGINT}
        - {name: paid_at, type: TIMESTAMP(3)}
    security:
      policies:
        - mask: {column: email, method: hash}
    # A mask replaces an item of the SELECT list, so `SELECT *` would mask nothing.
    # streamt checks a column against the contract as a STRING, unless it is cast.
    sql: |
      SELECT CAST(order_id AS BIGINT) AS order_id, email, country,
             CAST(total_cents AS BIGINT) AS total_cents,
             CAST(paid_at AS TIMESTAMP(3)) AS paid_at
      FROM {{ ref("paid_orders") }}

  - name: to_warehouse
    owner: checkout-team
    from: paid_orders
    sink:
      connector: snowflake-sink
      config:
        snowflake.url.name: ${SNOWFLAKE_URL}
        snowflake.user.name: ${SNOWFLAKE_USER}
        snowflake.private.key: ${SNOWFLAKE_PRIVATE_KEY}
        snowflake.role.name: LOADER
        snowflake.database.name: ANALYTICS
        snowflake.schema.name: SHOP
        snowflake.topic2table.map: checkout.paid-orders.v1:PAID_ORDERS
        snowflake.ingestion.method: SNOWPIPE_STREAMING
        snowflake.enable.schematization: "true"

  - name: to_support
    description: Lets support look up an order, without its card.
    owner: checkout-team
    from: paid_orders
    sink:
      connector: jdbc-sink
      config:
        connection.url: jdbc:postgresql://support-db:5432/support
        connection.user: ${SUPPORT_DB_USER}
        connection.password: ${SUPPORT_DB_PASSWORD}
        table.name.format: orders
        insert.mode: upsert
        pk.mode: record_value
        pk.fields: order_id
        transforms: dropCard
        transforms.dropCard.type: org.apache.kafka.connect.transforms.ReplaceField$Value
        transforms.dropCard.exclude: card_last4

tests:
  - name: sales_are_sound
    model: sales
    type: sample
    assertions:
      - not_null: {columns: [order_id, total_cents]}
      - range: {column: total_cents, min: 0}

exposures:
  - name: revenue_by_country
    type: dashboard
    owners: [{name: finance-team}]
    url: https://bi.example.com/dashboards/revenue
    consumes: [{ref: to_warehouse}]
    columns: [{name: country}, {name: total_cents}]
