"""`isac-gym suite`: many small comparisons, each of which tests one thing."""
