runtime:
  kafka:
    bootstrap_servers: SENTINEL_prod_broker.invalid:9092
