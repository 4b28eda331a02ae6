"""Any file of ours, or a dump of DataHub's, as one open model."""
