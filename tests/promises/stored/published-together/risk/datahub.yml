format: 2
catalog_id: risk
fabric: PROD
platforms: {postgres: {}}
