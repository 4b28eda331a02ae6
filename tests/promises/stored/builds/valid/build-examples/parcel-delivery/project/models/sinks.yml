models:
  - name: to_warehouse
    owner: analytics
    from:
      - ref: depot_hours
      - ref: late_scans
    sink:
      connector: snowflake-sink
      connection: warehouse
      config:
        snowflake.topic2table.map: parcels.depot-hours.v1:DEPOT_HOURS,parcels.scans.late.v1:LATE_SCANS

  - name: to_archive
    from: scans
    sink:
      connector: s3-sink
      config:
        s3.bucket.name: carrier-archive
        topics.dir: kafka/raw
        aws.secret.access.key: SENTINEL_aws_secret
