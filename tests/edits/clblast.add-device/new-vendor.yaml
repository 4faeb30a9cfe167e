edits:
  - clblast.add-device:
      device: Mali-G52
      vendor: ARM
      type: gpu
      architecture: Bifrost
      values: {WGS: 32}
