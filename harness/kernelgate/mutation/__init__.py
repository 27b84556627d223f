"""Mutation testing: small faults in the user's kernels, and whether the tests notice them."""
