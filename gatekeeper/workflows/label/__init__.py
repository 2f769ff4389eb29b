"""`gatekeeper label`: choosing what people label, and storing what they say."""
