"""`isac-gym compare`: agents trained on the same episodes and scored on the same held-out ones."""
