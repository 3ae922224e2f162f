"""The `rig` command, one subcommand a file. Private."""
