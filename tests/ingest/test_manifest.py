from pathlib import Path

import pytest
from kinetiq_backend.ingest.licence import Terms
from kinetiq_backend.ingest.manifest import FileMetadata, Manifest

from kinetiq_blender.errors import KinetiqError

FILES = ("anna/Café.bvh", "anna/007.bvh", "anna/wave.bvh", "anna/wave.fbx", "ben/wave.bvh")
CAPTION = "sips, then nods"


@pytest.fixture
def sheet_of(tmp_path):
    def read(content, defaults=None):
        (tmp_path / "sheet.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        sheet = Manifest(tmp_path, [tmp_path / name for name in FILES], defaults or FileMetadata())
        assert sheet.read(tmp_path / "sheet.csv")
        return sheet, {name: sheet.about_file(tmp_path / name) for name in FILES}

    return read


@pytest.mark.parametrize(
    "content",
    [
        f'file,caption\nanna/Café.bvh,"{CAPTION}"\n',
        f"\ufeffFile Name;Description;;\r\n;;;\r\nCafé.bvh;{CAPTION};;\r\n",
        f"sep=;\r\nfile;caption\r\ncafé;{CAPTION}\r\n".encode("cp1252"),
        f"file\tcaption\r\nCAFÉ.BVH\t{CAPTION}\r\n".encode("utf-16"),
        'Shoot list,,\r\rCaption,# Notes,File\r"sips,\nthen  nods" ,retake, D:\\mocap\\anna\\Cafe\u0301.bvh\r',
        f'./anna/Café.bvh,"{CAPTION}"',
        f'anna,2024\n#,File,Caption (English)\n1,Café,"{CAPTION}"',
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(sheet_of, content):
    found = {name: [each.text for each in one.captions] for name, one in sheet_of(content)[1].items() if one.is_listed}
    assert found == {"anna/Café.bvh": [CAPTION]}


def test_a_performer_is_one_source_however_their_accents_are_stored(sheet_of):
    found = sheet_of("file,source\nanna,Zoe\u0308\nben,Zo\u00eb")[1]
    assert found["anna/007.bvh"].terms.source == found["ben/wave.bvh"].terms.source == "Zo\u00eb"


def test_numbers_are_read_as_spreadsheets_write_them(sheet_of):
    found = sheet_of("file;caption;Start (s);End (s);FPS\n7;bows;1,5;01:05;59,94")[1]["anna/007.bvh"]
    assert (found.captions[0][2:], found.options.fps) == ((1.5, 65), 59.94)


def test_a_file_overrules_its_folder_and_that_the_flags_but_a_refusal_always_stands(sheet_of):
    rows = "file,source,license,consent\nanna/wave,,CC0,\nanna,A,,Yes: form 7\nben,B,,NO\nben/wave.bvh,,,yes"
    found = sheet_of(rows, FileMetadata(Terms("studio", "in-house")))[1]
    assert found["anna/007.bvh"].terms == Terms("A", "in-house", "given: form 7")
    assert found["anna/wave.bvh"].terms == found["anna/wave.fbx"].terms == Terms("A", "CC0", "given: form 7")
    assert found["ben/wave.bvh"].terms.is_refused


def test_a_row_for_no_file_is_noted(sheet_of):
    (note,) = sheet_of("file,caption\nwalk.bvh,walks")[0].notes
    assert "line 2: There is no motion file called 'walk.bvh'" in note


def test_a_sheet_for_a_whole_shoot_serves_for_one_of_its_folders(tmp_path):
    (sheet := tmp_path / "sheet.csv").write_text("file,source,consent\nanna/wave,Anna,yes\nben/wave,Ben,no")
    manifest = Manifest(tmp_path / "anna", [file := tmp_path / "anna" / "wave.bvh"], FileMetadata())
    manifest.read(sheet)
    manifest.check_refusals()
    assert manifest.about_file(file).terms == Terms("Anna", "", "given")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("file,consent\nanna,pending", "line 2: The consent is 'pending'"),
        ("file,caption\nwave.bvh,waves", "anna/wave, ben/wave"),
        ('file,caption\n007,"bows\ncafé,sips', "Line 2 is damaged"),
        ("file,caption\n007,bows\n,sips", "line 3: It names no file"),
        ("file,caption,split\n007,bows, nods,train", "more cells"),
        ("file,start,end\n007,5,2", "end after it starts"),
        ("file,start\n007,nan", "no time"),
        ("file,Start (frames)\n007,30", "not understood: 'Start .frames.'"),
        (b"PK\x03\x04", "workbook"),
    ],
)
def test_a_doubtful_sheet_is_refused_with_its_line(sheet_of, rows, message):
    with pytest.raises(KinetiqError, match=message):
        sheet_of(rows)


@pytest.mark.parametrize(
    "table", ["frame,x,y\n1,2,3", "name,x,y\nLFHD,2,3", "Take Name,Café\n\nFrame,X\n1,0.5\n2,0.6", ""]
)
def test_a_table_about_something_else_is_no_sheet(tmp_path, table):
    (tmp_path / "markers.csv").write_text(table, "utf-8")
    assert not Manifest(tmp_path, [tmp_path / Path(FILES[0])], FileMetadata()).read(tmp_path / "markers.csv")
