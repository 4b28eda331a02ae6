import os

# These folders need the SDK's venv, which the nox sessions oracle, oracle-cli and interop build.
collect_ignore = [] if os.environ.get("ORACLE_PYTHON") else ["sdk", "cli", "interop"]
