"""Users' tables of scenarios, and their traces."""
