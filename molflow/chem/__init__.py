"""From structures to arrays, with RDKit and without torch."""
