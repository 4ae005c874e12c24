"""Mine class phrases, and tag documents with them."""
