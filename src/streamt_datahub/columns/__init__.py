"""Column lineage and types of Flink SQL. What is not understood is declined, never guessed.

One statement goes through tokens, parse and resolve. jobs makes it the job that streamt deploys,
flaws and deployment say why Flink would refuse that job, and workspace joins the jobs of all
projects.
"""

from streamt_datahub.columns.tokens import sql_digest
from streamt_datahub.columns.topics import Topic
from streamt_datahub.columns.workspace import Traced, trace_workspace

__all__ = ["Topic", "Traced", "sql_digest", "trace_workspace"]
