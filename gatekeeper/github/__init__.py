"""What the action reads from GitHub and writes to it."""
