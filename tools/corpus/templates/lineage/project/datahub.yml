catalog_id: shop
fabric: PROD
