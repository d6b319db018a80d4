"""The lessons' explorable figures. Python computes every number, and the browser draws them."""
