"""`review`: what patches change in tuning data."""
