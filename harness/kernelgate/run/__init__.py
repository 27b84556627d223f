"""A run's life: its plan, its pytest session and workers, and the record of its cases."""
