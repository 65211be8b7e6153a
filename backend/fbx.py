"""The command line's FBX reader: ufbx, in a process of its own."""

from kinetiq_blender.formats.fbx.child import parser_in_child
from kinetiq_blender.formats.fbx.reader import reader_with
from kinetiq_blender.jobs.child import OWN_PYTHON

parse = parser_in_child(OWN_PYTHON)
READER = reader_with(parse)
