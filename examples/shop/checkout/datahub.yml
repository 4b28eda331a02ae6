catalog_id: checkout
fabric: PROD
owners:
  default: group
platforms: # The sinks' tables are named on these.
  postgres: {}
  snowflake: {}
