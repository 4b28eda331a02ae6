"""Bounded reading of a YAML file into typed fields that know their positions."""
