sources:
  - name: eu_scans
    topic: depot.scans.v2
    cluster: dublin
    description: Each scan in a European depot.
  - name: us_scans
    topic: depot.scans.v2
    cluster: ohio
    description: Each scan in an American depot.
