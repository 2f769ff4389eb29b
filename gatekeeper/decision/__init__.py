"""Evidence and policy in, verdict and reasons out. Nothing else makes a verdict."""
