"""Judges our files with the official DataHub SDK, in a venv that holds nothing of ours."""
