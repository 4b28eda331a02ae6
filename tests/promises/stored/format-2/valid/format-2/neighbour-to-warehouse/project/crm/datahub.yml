format: 2
catalog_id: crm
fabric: PROD
platforms: {mysql: {}}
