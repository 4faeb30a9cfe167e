"""One module for each edit. EDITS maps each public name to its `module:Class`."""

EDITS = {"lint.fix": "fix:FixFindings"}
