# Each of these needs an oracle's own environment, so it runs only when named, as its session does.
collect_ignore = [
    "cli",
    "connect",
    "deploy",
    "flink",
    "interop",
    "marquez",
    "openlineage",
    "openmetadata",
    "pipeline",
    "sdk",
    "server",
]
