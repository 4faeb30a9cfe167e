"""The tuning database in CLBlast's headers."""
