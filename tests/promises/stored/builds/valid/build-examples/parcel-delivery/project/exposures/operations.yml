exposures:
  - name: depot_load
    type: dashboard
    description: Load and delays by depot.
    owners:
      - name: analytics
    depends_on:
      - ref: to_warehouse

  - name: delay_notifier
    type: application
    owner: ops
    consumes:
      - ref: late_scans
