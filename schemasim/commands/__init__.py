"""The `schemasim` command: one module for each subcommand."""
