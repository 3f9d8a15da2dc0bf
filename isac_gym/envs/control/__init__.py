"""`ISACControl-v0`: a base station with queues to empty, tracks to keep and an energy bill."""
