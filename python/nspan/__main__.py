"""The `nspan` command: hands over to the program that the package carries."""
import os
import sys

from ._library import COMMAND


def main() -> None:
    os.execv(COMMAND, ["nspan", *sys.argv[1:]])


if __name__ == "__main__":
    main()
