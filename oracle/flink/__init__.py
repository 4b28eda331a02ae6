"""Apache Flink's planner as the judge of column lineage. It imports nothing of ours."""
