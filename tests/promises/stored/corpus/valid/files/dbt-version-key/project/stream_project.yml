project:
  name: dbt-version-key
sources:
  - name: raw
    topic: orders
