"""Deploys a streamt project by streamt's rules, with no code of the product.

`ask.py` is the way in from another environment. See docs/development/oracle-deploy.md.
"""
