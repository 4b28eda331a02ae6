catalog_id: finance
fabric: PROD
kafka:
  instance: main
owners:
  default: group
platforms:
  postgres: {}
