"""DataHub: its URNs and its metadata files. Start at plain.py for `streamt docs datahub`."""
