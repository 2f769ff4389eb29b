"""Types with no input or output."""
