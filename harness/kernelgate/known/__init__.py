"""Known failures: their files, their patterns, matching them to cases, and `accept`."""
