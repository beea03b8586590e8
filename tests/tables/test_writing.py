import csv
import gzip
import io
import json
import logging
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import parquet
from rdkit import Chem
from rich.cells import cell_len

from molflow import MolflowError, MolflowWarning
from molflow.tables import as_chunk, open_table
from molflow.tables.layout import Wanted
from molflow.tables.terminal import terminal_sink
from molflow.tables.typed import MemoryTable
from molflow.tables.writing import Destination

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", " =1", "-A1", "+/-"]
HARMLESS = ["-1.5", "+3", "-1,5", "-1e-3", "-5%", "-", "+", "(+)-camphor", "a=b", "00001"]


def table_of(cells, header=("smiles", "text")):
    return MemoryTable("test", header, [["CCO", cell] for cell in cells], Wanted(column="smiles"))


def write(table, path, size=3, **options):
    with Destination(path, **options).open(table) as sink:
        for chunk in table.chunks(size):
            sink(chunk, {"y": np.where(np.array(chunk.lines) == 2, np.nan, -1.23456), "status": ["ok"] * len(chunk)})
    return path


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    cells=st.lists(st.text("a0 ,;\t\"'\r\n=-µ<>&\x1b", max_size=6), min_size=1, max_size=8),
    name=st.sampled_from(["a.csv", "a.TSV", "a.csv.gz", "a.parquet", "a.jsonl"]),
    size=st.integers(1, 5),
)
def test_cells_are_written_unchanged(tmp_path, cells, name, size):
    path = write(table_of(cells), tmp_path / name, size, verbatim=True)
    if name == "a.parquet":
        rows = parquet.read_table(path).to_pylist()
    elif name == "a.jsonl":
        rows = [json.loads(line) for line in path.read_text().splitlines()]
    else:
        text = (gzip.decompress if name.endswith("gz") else bytes)(path.read_bytes()).decode()
        rows = list(csv.DictReader(io.StringIO(text, newline=""), delimiter="\t" if "TSV" in name else ","))
    assert [row["text"] for row in rows] == cells
    assert float(rows[0]["y"]) == pytest.approx(-1.23456, abs=1e-4)
    assert not any(row["y"] for row in rows[1:2])


def test_formulas_get_an_apostrophe_and_numbers_do_not(tmp_path, caplog):
    with caplog.at_level(logging.INFO, "molflow"):
        path = write(table_of(FORMULAS + HARMLESS, ("smiles", "=x")), tmp_path / "a.csv")
    assert as_chunk(path).column("'=x") == [f"'{cell}" for cell in FORMULAS] + HARMLESS
    assert f"before {len(FORMULAS) + 1} cells" in caplog.text


def test_a_workbook_holds_text_and_never_formulas_or_links(tmp_path):
    cells = [*FORMULAS, *HARMLESS, "{=A1}", "http://example.org", "<r><t>x</r>", "a\nb"]
    path = write(table_of(cells), tmp_path / "a.xlsx")
    with open_table(path) as table:
        assert table.read().column("text") == cells
    assert table.types == {2: "double"}
    sheet = zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
    assert b"</f>" not in sheet
    assert b"hyperlink" not in sheet


def test_a_cell_too_long_for_excel_is_not_cut(tmp_path):
    with pytest.raises(MolflowError, match=r"write \.csv"):
        write(table_of(["x" * 40_000]), tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


def test_no_text_can_break_an_sdf(tmp_path):
    cells = ["$$$$", "a\n\nb", "> <y>\n1", ">200", "", "M  END"]
    path = write(table_of(cells, ("smiles", "name")), tmp_path / "a.sdf")
    mols = list(Chem.SDMolSupplier(str(path)))
    assert [Chem.MolToSmiles(mol) for mol in mols] == ["CCO"] * len(cells)
    for names in ([mol.GetProp("name") for mol in mols], as_chunk(path).column("name")):
        assert [name.split() for name in names] == [cell.split() for cell in cells]


def test_an_sdf_keeps_its_coordinates(tmp_path, root):
    with open_table(source := root / "tests/exports/v3000_3d_explicit_h.sdf") as table:
        before, after = as_chunk(source), as_chunk(write(table, tmp_path / "a.sdf"))
    assert after.structures == before.structures
    assert [row[:-2] for row in after.rows] == before.rows


def test_stored_numbers_stay_numbers(tmp_path):
    given = pa.table({"smiles": ["CCO", "CCN"], "n": [2**60, None], "x": [0.1, 2.0], "b": [True, False]})
    parquet.write_table(given, tmp_path / "in.parquet")
    with open_table(tmp_path / "in.parquet") as table:
        assert parquet.read_table(write(table, tmp_path / "out.parquet")).select(given.column_names) == given


def test_the_inputs_own_columns_keep_their_names(tmp_path):
    table = MemoryTable("test", [" smiles", "", "status", "status_2"], [["CCO", "a", "b", "c"]], Wanted())
    with pytest.warns(MolflowWarning, match="status is written as status_3"):
        path = write(table, tmp_path / "a.csv")
    assert path.read_text() == " smiles,,status,status_2,y,status_3\nCCO,a,b,c,-1.2346,ok\n"


@pytest.mark.parametrize("name", ["a", "a.docx", "a.xlsx.gz"])
def test_an_unknown_extension_is_refused(tmp_path, name):
    with pytest.raises(MolflowError, match=r"\.csv, \.tsv"):
        Destination(tmp_path / name)


def test_the_terminal_table_fits_and_is_inert(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "72")
    table = table_of(["\x1b]0;x\x07[b]", "巨饵矫绝" * 9, "bad"], ("smiles", "name\x1b"))
    results = {
        "logS_pred": np.array([-5, -1, np.nan]),
        "logS_lo90": np.array([-6, -1.5, np.nan]),
        "logS_hi90": np.array([-4, -0.5, np.nan]),
        "domain": ["in", "edge", ""],
        "status": ["ok", "ok", "error"],
        "note": ["", "", "why\x9b"],
    }
    terminal_sink(table)(table.read(), results)
    heading, low, high, _, note = lines = capsys.readouterr().out.splitlines()
    assert all(line.isprintable() and cell_len(line) <= 72 for line in lines)
    assert low.split()[:4] == [r"\x1b]0;x\x07[b]", "-5.00", "-6.00", "-4.00"]
    assert low.index("━") == heading.index("-6")
    assert low.rindex("━") < cell_len(high[: high.index("●")])
    assert note == r"  ↳ error: why\x9b"
