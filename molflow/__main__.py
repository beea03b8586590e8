"""`python -m molflow`."""

from molflow.cli import main

if __name__ == "__main__":
    main()
