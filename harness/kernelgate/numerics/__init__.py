"""Comparing results with references."""
