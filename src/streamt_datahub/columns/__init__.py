"""Column lineage and types of Flink SQL. What is not understood is declined, never guessed.

One statement goes through tokens, rewrite, parse and resolve. jobs makes it the job that streamt
deploys, and workspace joins the jobs of all projects.
"""

from streamt_datahub.columns.workspace import Topic, Traced, trace_workspace

__all__ = ["Topic", "Traced", "trace_workspace"]
