"""DataHub's Java classes as a judge of metadata files. Imports nothing of the exporter."""
