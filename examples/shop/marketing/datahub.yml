catalog_id: marketing
fabric: PROD
owners:
  default: group
