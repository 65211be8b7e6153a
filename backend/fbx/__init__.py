"""The command line's FBX reader: ufbx, in a process of its own."""

import sys
from pathlib import Path

from kinetiq_blender.formats.fbx.child import parser_in_child
from kinetiq_blender.formats.fbx.reader import reader_with

# -P keeps the script's folder off the path.
parse = parser_in_child([sys.executable, "-P", Path(__file__).with_name("dump.py")])
READER = reader_with(parse)
