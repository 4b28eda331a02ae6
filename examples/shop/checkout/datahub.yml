format: 2
catalog_id: checkout
fabric: PROD
avro_dir: schemas
owners:
  default: group
platforms: # The sinks' tables are named on these.
  postgres: {}
  snowflake: {}
