"""The methods, one short file for each method or family. `wlkit/__init__.pyi` lists them."""
