format: 2
catalog_id: shop
fabric: PROD
openlineage:
  namespace: shop
  kafka: kafka://broker.example:9092
  events: run
