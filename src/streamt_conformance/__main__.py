import sys

from streamt_conformance.cli import main

sys.exit(main())
