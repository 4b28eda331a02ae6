project:
  name: kept-on-bad-option
runtime:
  kafka:
    bootstrap_servers: broker.invalid:9092
sources:
  - name: raw
    topic: orders.raw
