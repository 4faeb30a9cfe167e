edits:
  - clblast.remove-device:
      device: AMD Radeon R9 Nano
