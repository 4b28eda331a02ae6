models:
  - name: daily_payouts
    description: What each merchant is owed per day, after fees and refunds.
    materialized: flink
    topic:
      name: payments.payouts.daily.v1
    contract:
      enforced: false
      columns:
        - {name: merchant_id, type: STRING}
        - {name: currency, type: STRING}
        - {name: payout_date, type: DATE}
        - {name: payout_cents, type: BIGINT}
    sql: |
      SELECT merchant_id, currency, payout_date, SUM(cents) AS payout_cents
      FROM (
        SELECT merchant_id, currency, CAST(charged_at AS DATE) AS payout_date,
               amount_cents - fee_cents AS cents
        FROM {{ ref("merchant_charges") }}
        WHERE status = 'APPROVED'
        UNION ALL
        SELECT merchant_id, currency, CAST(refunded_at AS DATE), -amount_cents
        FROM {{ source("refunds") }}
      )
      GROUP BY merchant_id, currency, payout_date

  - name: ledger_export
    description: Copies payouts to the accounting database.
    materialized: sink
    from: daily_payouts
    sink:
      connector: jdbc-sink
      config:
        connection.url: jdbc:postgresql://ledger.payments.example/ledger
        connection.user: payouts
        connection.password: SENTINEL_ledger_password
        insert.mode: upsert
