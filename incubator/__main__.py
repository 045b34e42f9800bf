"""`python -m incubator` is `incubate`."""

from incubator.cli import main

if __name__ == "__main__":
    main()
