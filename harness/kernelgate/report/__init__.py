"""Reports, as pure functions of results.

A new section gets its figures in `digest.py`, and is then shown by `terminal.py`, by a template in
`page/sections/`, or by `formats/markdown.py`. A new file is a module in `formats/`.
"""
