"""Images and texts as features: pixels, fine-tuning, frozen backbones and their cache."""
