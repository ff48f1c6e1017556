- id: otto-validate
  name: otto validate
  description: Regenerate the memory's index and tripwires, and enforce its laws.
  entry: otto validate
  language: python
  pass_filenames: false
  always_run: true
