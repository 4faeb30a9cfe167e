"""The command line: arguments in, results out. Nothing else imports click or rich."""
