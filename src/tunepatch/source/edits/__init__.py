"""One module for each edit. EDITS maps each public name to its `module:Class`."""

EDITS: dict[str, str] = {
    "source.insert-argument": "insert_argument:InsertArgument",
    "source.replace": "replace:Replace",
}
