project: {name: risk}
sources:
  - {name: orders, topic: clean}
models:
  - name: load
    from: [{source: orders}]
    sink:
      connector: jdbc-sink
      config: {connection.url: "jdbc:postgresql://db.example/crm"}
