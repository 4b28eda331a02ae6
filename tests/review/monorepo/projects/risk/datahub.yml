catalog_id: risk
fabric: PROD
kafka:
  instance: main
owners:
  default: group
