catalog_id: orders
fabric: PROD
kafka:
  instance: main
owners:
  default: group
