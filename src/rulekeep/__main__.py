import sys

from rulekeep.cli.main import run_program

sys.exit(run_program())
