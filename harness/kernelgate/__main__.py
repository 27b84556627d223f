import sys

from kernelgate.cli import main

sys.exit(main())
