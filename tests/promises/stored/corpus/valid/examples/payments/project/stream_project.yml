apiVersion: streamt.dev/v1alpha1

project:
  name: payments
  version: "1.4.0"
  description: Card charges, from authorization to the merchant's payout.

runtime:
  kafka:
    bootstrap_servers: kafka.payments.example:9093
    security_protocol: SASL_SSL
    sasl_mechanism: SCRAM-SHA-512
    sasl_username: payments
    sasl_password: SENTINEL_kafka_password
  flink:
    default: main
    clusters:
      main:
        type: rest
        rest_url: https://flink.payments.example
  connect:
    default: main
    clusters:
      main:
        rest_url: https://connect.payments.example
  conduktor:
    gateway:
      admin_url: https://gateway.payments.example:8888
      proxy_bootstrap: gateway.payments.example:6969
      password: SENTINEL_gateway_password
