"""The front end for CUDA and HIP."""
