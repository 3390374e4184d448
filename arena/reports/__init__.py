"""Results as text, in each format."""
