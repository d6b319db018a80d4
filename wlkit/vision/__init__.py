"""Photos: reading them, serving their pixels, and fine-tuning a backbone on them."""
