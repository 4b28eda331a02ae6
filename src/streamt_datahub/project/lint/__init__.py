"""Warns of input that is valid, and is probably not what its author meant.

Nothing here changes an export or refuses one, since streamt would deploy the project as it stands.
"""
