edits:
  - clblast.remove-device:
      device: Tesla T4
      kernel: copy
  - clblast.merge:
      from: clblast
      device: Tesla T4
      kernel: copy
      precision: 32
      expect: 1
