"""Existing test suites, run unchanged under each target."""
