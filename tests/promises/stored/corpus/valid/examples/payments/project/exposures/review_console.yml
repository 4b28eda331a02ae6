exposures:
  - name: review_console
    type: application
    description: Where the risk team accepts or dismisses alerts.
    consumes:
      - ref: fraud_alerts
    produces:
      - ref: review_decisions
