models:
  - name: valid_charges
    description: Charges with a positive amount and a known merchant.
    materialized: flink
    topic:
      name: payments.charges.valid.v1
      partitions: 12
    contract:
      enforced: true
      columns:
        - {name: charge_id, type: STRING, nullable: false}
        - {name: merchant_id, type: STRING, nullable: false}
        - {name: card_token, type: STRING}
        - {name: amount_cents, type: BIGINT, nullable: false}
        - {name: currency, type: STRING}
        - {name: status, type: STRING}
        - {name: charged_at, type: TIMESTAMP(3)}
    sql: |
      SELECT charge_id, merchant_id, card_token, amount_cents, currency, status, charged_at
      FROM {{ source("charges") }}
      WHERE amount_cents > 0 AND merchant_id IS NOT NULL

  - name: merchant_charges
    description: Each charge with its merchant's name and the fee due.
    materialized: flink
    topic:
      name: payments.charges.by-merchant.v1
    sql: |
      SELECT c.*, m.merchant_name, c.amount_cents * m.fee_bps / 10000 AS fee_cents
      FROM {{ ref("valid_charges") }} AS c
      JOIN {{ source("merchants") }} FOR SYSTEM_TIME AS OF c.charged_at AS m
        ON c.merchant_id = m.merchant_id

  - name: support_charges
    description: Charges as the support desk sees them, without card tokens.
    materialized: virtual_topic
    gateway:
      virtual_topic:
        name: support.charges.v1
    sql: |
      SELECT charge_id, merchant_name, amount_cents, currency, status, charged_at
      FROM {{ ref("merchant_charges") }}
