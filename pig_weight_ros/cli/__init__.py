"""The `pig-weight` command line, one module a command."""
