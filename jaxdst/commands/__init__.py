"""The `jaxdst` command. Each module named for a command has its help as its docstring, its `FLAGS` and a `run`."""
