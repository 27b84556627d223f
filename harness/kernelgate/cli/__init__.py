"""The kernelgate command."""
