runtime:
  kafka:
    bootstrap_servers: SENTINEL_broker.example:9092
