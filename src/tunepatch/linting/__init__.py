"""The framework of `check` and `lint`. It knows no file format: each family supplies a Checker and its rules."""
