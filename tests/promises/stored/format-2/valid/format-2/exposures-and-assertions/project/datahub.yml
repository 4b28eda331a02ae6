format: 2
catalog_id: shop
fabric: PROD
domain: urn:li:domain:sales
owners: {default: group}
