"""Files, git refs and other tools' exports, read into the domain's types."""
