"""What the commands do, apart from options and printing."""
