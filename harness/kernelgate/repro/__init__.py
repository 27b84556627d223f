"""One traced case, written as a folder that runs without Kernelgate."""
