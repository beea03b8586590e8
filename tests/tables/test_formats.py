"""SD files, workbooks, Parquet files, data frames and arguments."""

import datetime
import gzip
import subprocess
import sys
import zipfile

import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet
from rdkit import Chem

from molflow import MolflowError, MolflowWarning
from molflow.tables import as_chunk, open_arguments, open_table, reopen_table, workbook

ETHANOL = Chem.MolToMolBlock(Chem.MolFromSmiles("CCO"))


def write_book(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, (corner, rows) in sheets.items():
            sheet = book.add_worksheet(name)
            for offset, row in enumerate(rows):
                sheet.write_row(corner[0] + offset, corner[1], row)
    return path


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_sdf_keeps_every_tag_and_every_record(tmp_path, ending):
    text = (
        f"one{ETHANOL}> <ID>\n00001\n\n$$$$\n"
        "damaged\n\n\n  9  9\n> <ID>\n2\n\n$$$$\n"
        f"{ETHANOL}>  25  <IC50 >1>  (3)\n> 200\n\n> <Comment>\nfirst\n\nthird\n\n> <title>\nx\n\n$$$$\n\n"
    )
    (path := tmp_path / "export.txt").write_bytes(text.replace("\n", ending).encode())
    chunk = as_chunk(path)
    assert chunk.columns == ["title_2", "ID", "IC50 >1", "Comment", "title"]
    assert chunk.rows == [
        ["one", "00001", "", "", ""],
        ["damaged", "2", "", "", ""],
        ["", "", "> 200", "first\n\nthird", "x"],
    ]
    assert chunk.structures[2] == ETHANOL
    assert as_chunk(path, smiles_column="id").structures == ["00001", "2", ""]


def test_blank_lines_between_records_do_not_hide_the_title(tmp_path):
    (path := tmp_path / "a.sdf").write_text(f"a{ETHANOL}$$$$\n\nb{ETHANOL}$$$$\n\n{ETHANOL}$$$$\n")
    assert as_chunk(path).structures == [f"a{ETHANOL}", f"b{ETHANOL}", ETHANOL]


def test_a_molfile_is_an_sdf_of_one_record(tmp_path):
    (path := tmp_path / "a.mol").write_text(ETHANOL)
    assert as_chunk(path).structures == [ETHANOL]


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        (ETHANOL[:150], "cut off in the record at line 12"),
        (f"{ETHANOL}> <ID>\n12", "cut off"),
        (f"{ETHANOL}{ETHANOL}$$$$\n", r"no \$\$\$\$ between"),
        (f"{ETHANOL}> <ID>\n" + ("x" * 999 + "\n") * 1001, "record at line 12 is longer than the limit"),
    ],
    ids=["in the atoms", "in a tag", "joined", "huge"],
)
def test_a_damaged_sdf_is_refused(tmp_path, tail, message):
    (path := tmp_path / "a.sdf").write_text(f"{ETHANOL}$$$$\n{tail}")
    with pytest.raises(MolflowError, match=message):
        as_chunk(path)


def test_molblocks_in_a_csv_are_cells(tmp_path):
    (path := tmp_path / "a.csv").write_text(f'id,molfile\na,"{ETHANOL}"\nb,"{ETHANOL}"\n')
    assert as_chunk(path).rows == [["a", ETHANOL], ["b", ETHANOL]]


def test_workbook_cells_read_as_they_show(tmp_path):
    rows = [["Title"], [], ["ID", "Structure", "n", "x", "when"], ["007", "CCO", 12, 0.1, datetime.date(2024, 1, 31)]]
    path = write_book(tmp_path / "a.xlsx", Notes=((0, 0), [["Read me"]]), Empty=((0, 0), []), Data=((2, 1), rows))
    with open_table(path) as table:
        chunk = table.read()
    assert (chunk.rows, chunk.lines) == ([["007", "CCO", "12", "0.1", "2024-01-31"]], [6])
    assert table.types == {2: "int64", 3: "double"}


def test_a_second_sheet_of_structures_is_not_passed_over_in_silence(tmp_path):
    sheet = ((0, 0), [["smiles"], ["CCO"]])
    with pytest.warns(MolflowWarning, match="only sheet 'A' is read.*'B'"):
        as_chunk(write_book(tmp_path / "a.xlsx", A=sheet, B=sheet))


def test_unusable_workbooks_are_refused(tmp_path, monkeypatch):
    path = write_book(tmp_path / "a.xlsx", A=((0, 0), [["smiles"], ["CCO"]]))
    (cut := tmp_path / "cut.xlsx").write_bytes(path.read_bytes()[:-300])
    with zipfile.ZipFile(archive := tmp_path / "a.zip", "w") as file:
        file.writestr("a.csv", "smiles\nCCO\n")
    monkeypatch.setattr(workbook, "MAX_UNPACKED", 1000)
    for source, message in ((cut, "cut off"), (archive, "Unpack it"), (path, "unpacks to more than the limit")):
        with pytest.raises(MolflowError, match=message):
            as_chunk(source)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")
def test_files_past_the_limits_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    with xlsxwriter.Workbook(stray := tmp_path / "stray.xlsx", {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["smiles", "CCO"])
        sheet.write(1_000_000, 9_000, "x")
    (line := tmp_path / "line.csv.gz").write_bytes(gzip.compress(b"C" * 10**6) * 2000)
    (wide := tmp_path / "wide.csv").write_text("smiles" + ",x" * 400_000 + "\nCCO\n")
    script = """if True:
        import resource, sys
        from molflow.tables import as_chunk
        resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        for path in sys.argv[1:]:
            try:
                as_chunk(path)
            except ValueError as error:
                print(error)
    """
    run = subprocess.run([sys.executable, "-c", script, stray, line, wide], capture_output=True, text=True, check=True)
    assert ["limit" in message for message in run.stdout.splitlines()] == [True] * 3


def test_parquet_cells_and_bookmarks(tmp_path):
    columns = {
        "id": [2**60, None, 3] * 3,
        "x": pa.array([0.1, 2, None] * 3, "float32"),
        "Drug": ["CCO", None, "CCN"] * 3,
    }
    parquet.write_table(pa.table(columns), path := tmp_path / "a.parquet", row_group_size=4)
    with open_table(path) as table:
        first, mark, rest = next(table.chunks(5)), table.tell(), table.read()
    assert first.rows[:3] == [[str(2**60), "0.1", "CCO"], ["", "2", ""], ["3", "", "CCN"]]
    assert rest.lines == [6, 7, 8, 9]
    with reopen_table(path, mark, table.header, None, True) as table:
        assert table.read() == rest
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(MolflowError, match="cut-off or damaged"):
        as_chunk(path)


def test_a_frame_keeps_its_empty_rows_and_may_hold_molecules():
    frame = pd.DataFrame({"ROMol": [Chem.MolFromSmiles("OCC"), None], 7: pd.array([1, None], "Int64")})
    chunk = as_chunk(frame)
    assert (chunk.columns, chunk.rows, chunk.structures) == (["ROMol", "7"], [["CCO", "1"], ["", ""]], ["CCO", ""])


@pytest.mark.parametrize("arguments", [["CCO.Cl"], ["F/C=C/F", "oops", ""], ["c1ccc"], ["O"], ["NO DATA"]])
def test_arguments_may_be_smiles(arguments):
    with open_arguments(arguments) as table:
        assert table.read().structures == arguments


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "cannot read missing.csv: no such file"),
        (["data/mine"], "neither a file nor a SMILES"),
        (["my data.dat"], "no such file"),
        (["."], "is a directory"),
        (["a.csv", "b.csv"], "one file"),
    ],
)
def test_a_missing_file_is_not_taken_for_a_smiles(arguments, message):
    with pytest.raises(MolflowError, match=message), open_arguments(arguments):
        pass
