"""Edits, their parameters, recipes, and the plan that runs them."""
