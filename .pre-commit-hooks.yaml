- id: otto-validate
  name: otto validate
  description: Regenerate the memory's index and tripwires, and enforce its laws.
  entry: otto validate
  language: python
  pass_filenames: false
  always_run: true
- id: otto-instructions
  name: otto validate (instructions)
  description: Check CLAUDE.md, AGENTS.md and rule files against the code and the hosts' limits.
  entry: otto validate . --layout instructions --strict
  language: python
  pass_filenames: false
  always_run: true
