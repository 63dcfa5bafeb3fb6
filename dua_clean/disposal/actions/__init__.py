"""Ways for a candidate to go, other than the removal of its own tree."""
