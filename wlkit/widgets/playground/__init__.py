"""The playground's views and controls. `experiments.boundaries` does the training."""
