"""The code and tests around tuning data."""
