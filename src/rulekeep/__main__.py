import sys

from rulekeep.cli.main import main

sys.exit(main())
