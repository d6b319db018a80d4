"""Argument checks, limits and safe writes, which any part may use."""
