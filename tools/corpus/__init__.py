"""Tools for the corpus: adding a case, writing its golden, and feeding the oracles."""
