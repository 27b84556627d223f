import sys

from kernelgate.nvcc.command import main

sys.exit(main(sys.argv[1:]))
