catalog_id: logistics/parcels
fabric: PROD
kafka:
  instance: eu
  clusters: {dublin: eu, ohio: us}
owners:
  default: group
  map:
    ops: urn:li:corpGroup:fleet-operations
tags:
  map:
    gold: urn:li:tag:Gold
    wip: null
platforms:
  snowflake: {instance: carrier}
  s3:
environments:
  prod:
  staging:
    fabric: STG
    kafka:
      instance: eu-staging
      clusters: {dublin: eu-staging, ohio: us-staging}
