"""Column lineage of Flink SQL. What is not understood is declined, never guessed.

One statement goes through lexer, rewrite, parse and resolve; trace joins the statements.
"""

from streamt_datahub.columns.trace import trace_columns
from streamt_datahub.columns.workspace import Topic, Traced, trace_workspace

__all__ = ["Topic", "Traced", "trace_columns", "trace_workspace"]
