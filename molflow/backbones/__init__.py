"""Networks that give dropout draws and an embedding."""
