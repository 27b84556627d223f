"""What a test holds (Device, Program, Array), and the process behind it."""
