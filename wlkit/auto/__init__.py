"""The parts of `AutoLearner`. Nothing here is public."""
