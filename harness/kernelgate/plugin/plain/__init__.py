"""What only pytest's own command needs: its outcomes, its debugger and its exit code."""
