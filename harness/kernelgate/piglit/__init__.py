"""piglit's OpenCL program tests: reading their headers, and running them on a device."""
