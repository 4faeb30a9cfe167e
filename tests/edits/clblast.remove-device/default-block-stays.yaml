edits:
  - clblast.remove-device:
      device: Intel(R) HD Graphics 5500 BroadWell U-Processor GT2
