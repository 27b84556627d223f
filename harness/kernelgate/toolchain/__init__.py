"""Finding and running compilers, the build cache, and what a source declares."""
