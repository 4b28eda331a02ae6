models:
  - name: card_velocity
    description: Attempts and distinct merchants per card over the last ten minutes.
    materialized: flink
    topic:
      name: payments.card-velocity.v1
    sql: |
      SELECT card_token, window_end, COUNT(*) AS attempts, COUNT(DISTINCT merchant_id) AS merchants
      FROM TABLE(HOP(
        TABLE {{ ref("valid_charges") }}, DESCRIPTOR(charged_at),
        INTERVAL '1' MINUTE, INTERVAL '10' MINUTES))
      GROUP BY card_token, window_start, window_end

  - name: fraud_alerts
    description: Cards used too often, or at too many merchants.
    owner: risk-team
    materialized: flink
    topic:
      name: payments.fraud-alerts.v1
    sql: |
      SELECT card_token, attempts, merchants, window_end AS raised_at
      FROM {{ ref("card_velocity") }}
      WHERE attempts > 8 OR merchants > 4

  # No SQL: streamt only creates this topic, and the review console writes to it.
  - name: review_decisions
    description: The verdict on each fraud alert.
    materialized: topic
    topic:
      name: payments.review-decisions.v1
      config:
        cleanup.policy: compact
