"""Runs streamt projects on a real Kafka, Flink, Connect and PostgreSQL, with marked values.

See docs/development/oracle-deploy.md.
"""
