"""The renderer: snapshot to bytes, on the standard library alone and with no I/O."""
