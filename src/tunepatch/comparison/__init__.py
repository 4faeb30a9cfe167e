"""`diff`: pairs the tuning files of two trees, and collects what the differs of the formats report."""
