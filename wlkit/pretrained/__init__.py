"""Frozen features from pretrained networks, and their cache."""
