"""Running the papers' protocols, and keeping and showing their results."""
