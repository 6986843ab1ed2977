"""The command line: thin, and the only user of click."""
