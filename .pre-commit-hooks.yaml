- id: tunepatch-check
  name: no ReplacementKernel is on
  entry: tunepatch check --changed
  language: python
  files: \.ya?ml$
  always_run: true  # a commit that only deletes files can break --require-architecture
  require_serial: true

- id: tunepatch-lint
  name: tuning data is sound
  entry: tunepatch lint --changed
  language: python
  files: (\.ya?ml|\.hpp|\.h|CMakeLists\.txt|clblast\.py|Common\.py)$
  require_serial: true

# `refresh` exits with status 2 where there is no generated patch.
- id: tunepatch-refresh
  name: generated patches are up to date
  entry: sh -c '! grep -rqs ^Tunepatch- debian/patches || exec tunepatch refresh --check'
  language: python
  always_run: true
  pass_filenames: false
