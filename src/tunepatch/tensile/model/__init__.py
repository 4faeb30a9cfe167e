"""The read-only model of a logic file. It gives the list and dict forms one interface."""
