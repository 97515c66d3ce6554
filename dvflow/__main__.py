import gc
import sys

from dvflow.cli import main


def console() -> None:
    gc.set_threshold(50_000)  # an idle run is mostly imports, which make many objects and next to no garbage
    status = main()
    gc.freeze()  # spares the interpreter's last collection, which an idle run would notice
    sys.exit(status)


if __name__ == "__main__":
    console()
