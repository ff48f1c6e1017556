"""The ways in which a folder can hold a memory. To add one, subclass `Layout` and list it here."""

from otto.layouts.claude_code import CLAUDE_CODE
from otto.layouts.fractal import FRACTAL
from otto.layouts.instructions import INSTRUCTIONS
from otto.layouts.layout import Layout
from otto.layouts.native import OTTO
from otto.layouts.openclaw import OPENCLAW

NOTES = Layout()
NOTES.is_vault = True
# A folder is in the first of these that recognises it.
LAYOUTS = {
    layout.name: layout for layout in (OTTO, FRACTAL, OPENCLAW, CLAUDE_CODE, NOTES, INSTRUCTIONS)
}
