edits:
  - clblast.add-device:
      device: 'Odd "}; // \ ??/ name that is cut after fifty bytes: é'
      like: Tesla T4
      kernel: xdot
