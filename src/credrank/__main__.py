"""`python -m credrank`."""

import sys

from credrank.cli import main

sys.exit(main())
