"""One module a command, each with `run(args) -> int`. They load NumPy, so the command line imports only one."""
