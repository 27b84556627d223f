"""One module for each file that a run writes. `FORMATS` in `report/files.py` lists them."""
