"""Project folders and their datahub.yml, resolved together into Pipelines."""
