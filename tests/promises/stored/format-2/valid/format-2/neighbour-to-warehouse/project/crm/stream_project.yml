project:
  name: crm
sources:
  - name: orders
    topic: orders
models:
  - name: store
    from: [{source: orders}]
    sink:
      connector: jdbc-sink
      config:
        connection.url: jdbc:mysql://db.example/crm
exposures:
  - name: contacts
    type: dashboard
    consumes: [{ref: store}]
    columns: [{name: email}]
