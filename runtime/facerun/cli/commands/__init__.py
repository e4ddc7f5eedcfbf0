"""One module a command, each with `run(settings, **operands) -> exit code`."""
