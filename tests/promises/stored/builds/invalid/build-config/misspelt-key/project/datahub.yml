catalog_id: shop
fabric: PROD
platform: {s3: {}}
