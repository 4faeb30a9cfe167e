0 source refs PadCopyTransposeMatrix --format json
