import sys

from dvflow.cli import main

sys.exit(main())
