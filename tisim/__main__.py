import sys

from tisim.cli import main

sys.exit(main())
