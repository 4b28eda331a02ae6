models:
  - name: scans
    owner: ops
    tags: [wip]
    materialized: flink
    topic:
      name: parcels.scans.v1
    sql: |
      SELECT parcel_id, depot, weight_kg, scanned_at, promised_at
      FROM {{ source("eu_scans") }}
      UNION ALL
      SELECT tracking_no, depot, weight_lb * 0.4536, scanned_at, promised_at
      FROM {{ source("us_scans") }}
      WHERE NOT is_test

  - name: late_scans
    description: Scans of parcels that are past their promised time.
    owner: ops
    executor: kafka_streams
    topic:
      name: parcels.scans.late.v1
    sql: |
      SELECT parcel_id, depot FROM {{ ref("scans") }} WHERE scanned_at > promised_at

  - name: depot_hours
    description: Parcels and weight through each depot, by the hour.
    owner: analytics
    tags: [gold]
    contract:
      enforced: true
    topic:
      name: parcels.depot-hours.v1
    sql: |
      SELECT depot, window_start AS hour_start,
             COUNT(DISTINCT parcel_id) AS parcels, SUM(weight_kg) AS total_kg
      FROM TABLE(TUMBLE(TABLE {{ ref("scans") }}, DESCRIPTOR(scanned_at), INTERVAL '1' HOUR))
      GROUP BY depot, window_start, window_end
