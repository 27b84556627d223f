"""Declarations of the CUDA libraries that kernel files include for their host code.

pip's small packages lack these headers, and the libraries' own are hundreds of megabytes.
"""

from pathlib import Path

# Searched last, so that an installed header wins.
INCLUDE = Path(__file__).parent / "include"
