project:
  name: shop
sources:
  - name: raw
    topic: orders
