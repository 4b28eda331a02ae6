"""Judges our OpenLineage events with its Python client and with OpenMetadata's models."""
