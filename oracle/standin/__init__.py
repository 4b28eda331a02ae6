"""A stand-in for a DataHub server, on loopback. Imports nothing of the exporter."""
