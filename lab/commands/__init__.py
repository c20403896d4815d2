"""The subcommands of `lab`: arguments and printing, no logic."""
