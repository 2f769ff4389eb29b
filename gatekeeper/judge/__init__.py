"""The prompt, the reply parser, the trials and the anchor check."""
