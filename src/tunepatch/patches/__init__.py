"""Parsing, application and generation of patches, and the maintenance of a quilt series."""
