"""Tools for contributors. Run each as `python -m scripts.NAME`, or through nox."""
