"""One module for each edit. EDITS maps each public name to its `module:Class`."""

EDITS: dict[str, str] = {
    "tensile.assign-sizes": "assign_sizes:AssignSizes",
    "tensile.disable-replacement-kernels": "disable_replacement_kernels:DisableReplacementKernels",
    "tensile.drop-architecture": "drop_architecture:DropArchitecture",
    "tensile.drop-sizes": "drop_sizes:DropSizes",
    "tensile.drop-solutions": "drop_solutions:DropSolutions",
    "tensile.keep-architectures": "keep_architectures:KeepArchitectures",
    "tensile.merge": "merge:Merge",
    "tensile.remove-key": "remove_key:RemoveKey",
    "tensile.rename-key": "rename_key:RenameKey",
    "tensile.retarget": "retarget:Retarget",
    "tensile.set": "set:Set",
}
