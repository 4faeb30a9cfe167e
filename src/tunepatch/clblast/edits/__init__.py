"""One module for each edit. EDITS maps each public name to its `module:Class`."""

EDITS: dict[str, str] = {
    "clblast.add-device": "add_device:AddDevice",
    "clblast.add-parameter": "add_parameter:AddParameter",
    "clblast.import": "import_:Import",
    "clblast.merge": "merge:Merge",
    "clblast.remove-device": "remove_device:RemoveDevice",
    "clblast.retune": "retune:Retune",
    "clblast.widen": "widen:Widen",
}
