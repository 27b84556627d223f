"""Portable OpenCL C becomes C++ for the backends that do not speak OpenCL."""
