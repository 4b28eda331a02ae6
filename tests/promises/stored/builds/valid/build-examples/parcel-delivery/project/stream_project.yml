project:
  name: parcel-delivery
  description: Parcels, from the first scan to the door.

connections:
  warehouse:
    type: snowflake
    config:
      snowflake.url.name: SENTINEL_account.invalid:443
      snowflake.private.key: ${SENTINEL_key_variable}
      snowflake.database.name: LOGISTICS
      snowflake.schema.name: STREAMING
