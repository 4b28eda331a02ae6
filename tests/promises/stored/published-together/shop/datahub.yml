format: 2
catalog_id: shop
fabric: PROD
owners: {default: group}
