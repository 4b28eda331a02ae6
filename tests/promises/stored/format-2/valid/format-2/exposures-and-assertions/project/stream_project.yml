project:
  name: shop
sources:
  - name: raw
    topic: orders
    freshness: {max_lag_seconds: 300}
tests:
  - name: sound
    model: raw
    type: sample
    assertions:
      - range: {column: total, min: 0}
      - range: {column: total, max: 9000}
      - not_null: {columns: [id, total]}
exposures:
  - name: billing
    type: api
    url: https://billing.example/docs
    owners: [{name: pay}, {name: ops}]
    consumes: [{source: raw}]
    columns: [{name: total}]
  - name: revenue
    type: dashboard
    consumes: [{source: raw}]
    columns: [{name: id}, {name: total}]
