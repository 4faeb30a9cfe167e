patch:
  subject: Retune for the Tesla T4
  author: 'Example Packager <packager@example.org>'
  date: 'Wed, 26 Jul 2023 00:00:00 +0000'
  description: |
    The shipped parameters give wrong results.
  fields:
    Forwarded: not-needed
edits:
  - clblast.retune:
      device: Tesla T4
      kernel: copy
      like: Quadro T2000
