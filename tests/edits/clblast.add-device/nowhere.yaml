edits:
  - clblast.add-device:
      device: New
      values: {WGS: 32}
