"""A sink: the tables that its connector writes, and where each column ends up."""
