"""Format-independent infrastructure: source trees, splices, diffs and atomic writes."""
