format: 2
catalog_id: marketing
fabric: PROD
owners:
  default: group
