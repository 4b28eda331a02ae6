"""Makes a DataHub server agree with builds. No other package opens a socket."""
