"""From featurised rows and labels to a backbone and a flow head."""
