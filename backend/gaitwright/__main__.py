import sys

from gaitwright.cli import main

if __name__ == "__main__":
    sys.exit(main())
