import gc
import sys

from dvflow.cli import main


def console() -> None:
    status = main()
    gc.freeze()  # the last collection would take a tenth of an idle run
    sys.exit(status)


if __name__ == "__main__":
    console()
