"""`python -m jaxdst` is the `jaxdst` command."""

from jaxdst.commands.main import main

if __name__ == "__main__":
    main()
