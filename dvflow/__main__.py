import gc
import sys

from dvflow.cli import main


def console() -> None:
    status = main()
    gc.freeze()  # spares the interpreter's last collection, which an idle run would notice
    sys.exit(status)


if __name__ == "__main__":
    console()
