runtime:
  kafka:
    bootstrap_servers: SENTINEL_staging_broker.invalid:9092
