import codecs
import csv
import gzip
import io
import logging
import warnings
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from molflow import MolflowError, MolflowWarning
from molflow.tables import as_chunk, open_table, reopen_table
from molflow.tables.streams import MAX_RECORD

ASPIRIN, PHENOL = "CC(=O)Oc1ccccc1C(=O)O", "Oc1ccccc1"
INCHI = "InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3"
BOTH = [ASPIRIN, PHENOL]
reuses_folder = settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def file(tmp_path):
    def write(content, name="table.txt"):
        if isinstance(content, str):
            content = content.replace("<A>", ASPIRIN).replace("<P>", PHENOL).encode()
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("text", "columns", "structures"),
    [
        ("smiles|name\n<A>|a\n<P>|b\n", ["smiles", "name"], BOTH),
        (" Name , SMILES \na, <A>\nb, <P>\n", ["Name", "SMILES"], BOTH),
        ('"name", "smiles"\n"a, b", "<A>"\n"c", "<P>"\n', ["name", "smiles"], BOTH),
        ("name\tsmiles\ra;1,2\t<A>\rb;3,4\t<P>\r", ["name", "smiles"], BOTH),
        ("MW;smiles;logP\n180,2;<A>;1,2\n94,1;<P>;1,5\n", ["MW", "smiles", "logP"], BOTH),
        ("180,2;<A>;1,2\n94,1;<P>;1,5\n", ["column_1", "smiles", "column_3"], BOTH),
        ('"sep=,"\nsmiles,name\n<A>,a;b\n<P>,c;d\n', ["smiles", "name"], BOTH),
        ("ID,Drug,Y\nNSC 1001,<A>,1\nNSC 1002,<P>,2\n", ["ID", "Drug", "Y"], BOTH),
        ("NSC1001,<A>\nNSC1221,<P>\n", ["column_1", "smiles"], BOTH),
        ("well,class,Drug\nC11,CNS,<A>\nB22,PNS,<P>\n", ["well", "class", "Drug"], BOTH),
        ("smiles,CC\n<A>,\n<P>,\n", ["smiles", "CC"], BOTH),
        ("# of cpd,Drug\n1,<A>\n2,<P>\n", ["# of cpd", "Drug"], BOTH),
        (",smiles\n0,<A>\n1,<P>\n", ["column_1", "smiles"], BOTH),
        ('"smiles" "name"\n"1" "<A>" "a b"\n"2" "<P>" "c"\n', ["column_1", "smiles", "name"], BOTH),
        ("id  smiles   logS\na   <A>  -1\nb   <P>  -2\n", ["id", "smiles", "logS"], BOTH),
        ("a <A>\nb <P>\n", ["column_1", "smiles"], BOTH),
        ("SMILES Name\n<A> a b\n<P> c\n", ["SMILES", "Name"], BOTH),
        ("# smiles name\n<A> a\n<P> b\n", ["smiles", "name"], BOTH),
        ("<A> a, b\n<P> c, d\n", ["smiles", "name"], BOTH),
        ("<A>\n<P>", ["smiles"], BOTH),
        ("smiles,name,name\n<A>,a,b\n<P>,c,d\n", ["smiles", "name", "name_2"], BOTH),
        ("smiles,name\n<A>,a,,\n<P>,b,\n\x1a", ["smiles", "name"], BOTH),
        ("smiles,name,\n<A>,a\n<P>,b\n", ["smiles", "name", "column_3"], BOTH),
        # Titles
        ("SMILES of project X\n\nDate,2024\nid,Drug,y\na,<A>,1\nb,<P>,2\n", ["id", "Drug", "y"], BOTH),
        ("SMILES export;;\n;;\nid;Parent SMILES;y\na;<A>;1\nb;<P>;2\n", ["id", "Parent SMILES", "y"], BOTH),
        ("# made today, by hand\nDrug,name\n<A>,a\n<P>,b\n", ["Drug", "name"], BOTH),
        ("My compounds\nsmiles\n<A>\n<P>\n", ["smiles"], BOTH),
        ("My compounds\n<A>,a\n<P>,b\n", ["smiles", "column_2"], BOTH),
        # A bad first row is neither a header nor a title
        ("smiles,name\nnot_a_smiles,bad smiles\n<P>,b\n", ["smiles", "name"], ["not_a_smiles", PHENOL]),
        ("Drug,name\nno smiles,a\n<P>,b\n", ["Drug", "name"], ["no smiles", PHENOL]),
        ("c1ccc,a\n<A>,b\n<P>,c\n", ["smiles", "column_2"], ["c1ccc", *BOTH]),
        ("N/A,a\n<A>,b\n<P>,c\n", ["smiles", "column_2"], ["N/A", *BOTH]),
        (",a\n<A>,b\n<P>,c\n", ["smiles", "column_2"], ["", *BOTH]),
        ("caffeine,1.5\n<A>,2\n<P>,3\n", ["smiles", "column_2"], ["caffeine", *BOTH]),
        # A space does not start a name in a table
        ("smiles\nCC O\nNO DATA\nCCC C\n", ["smiles"], ["CC O", "NO DATA", "CCC C"]),
        ("smiles,name\nCC O,a\n", ["smiles", "name"], ["CC O"]),
        ("<A>\nCC O\n<P>\n", ["smiles"], [ASPIRIN, "CC O", PHENOL]),
        ("smiles\nC\nO\nCO\n", ["smiles"], ["C", "O", "CO"]),
        ("C\nO\nCO\n", ["smiles"], ["C", "O", "CO"]),
        # Separators inside a structure
        (f"{INCHI}\n{INCHI}\n", ["smiles"], [INCHI] * 2),
        (f'id,Standard InChI,InChIKey\na,"{INCHI}",X\n', ["id", "Standard InChI", "InChIKey"], [INCHI]),
        ("CC(N)O |&1:1,2|\nCC(N)O |o1:1,2|\n", ["smiles"], ["CC(N)O |&1:1,2|", "CC(N)O |o1:1,2|"]),
        ("CC(N)O |&1:1,2| a b\n<P> c\n", ["smiles", "name"], ["CC(N)O |&1:1,2|", PHENOL]),
        # Other columns that hold structures
        (f"InChI\tSMILES\n{INCHI}\tCCO\n", ["InChI", "SMILES"], ["CCO"]),
        ("scaffold,smiles\nc1ccccc1,<A>\nc1ccccc1,<P>\n", ["scaffold", "smiles"], BOTH),
        ("Drug,smiles_used\n<A>,CCO\n<P>,CCO\n", ["Drug", "smiles_used"], BOTH),
        ("smiles_length,Drug\n21,<A>\n9,<P>\n", ["smiles_length", "Drug"], BOTH),
    ],
)
def test_layout_is_found(file, text, columns, structures):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        chunk = as_chunk(file(text))
    assert chunk.columns == columns
    assert [structure.strip() for structure in chunk.structures] == structures


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("<A> a\n<P>\nCCO\n", [[ASPIRIN, "a"], [PHENOL, ""], ["CCO", ""]]),
        ("caffeine a\n<A> b\n<P> c\n", [["caffeine", "a"], [ASPIRIN, "b"], [PHENOL, "c"]]),
        ("smiles\n<A> a\nNO DATA\n", [[ASPIRIN, "a"], ["NO DATA", ""]]),
        ("# a comment\n<A> a 1\n<P> b\n", [[ASPIRIN, "a 1"], [PHENOL, "b"]]),
        ("<A>\ta b\t1\n<P>\tc\t2\n", [[ASPIRIN, "a b", "1"], [PHENOL, "c", "2"]]),
    ],
)
def test_smi_files(file, text, rows):
    assert as_chunk(file(text, "library.smi")).rows == rows


@pytest.mark.parametrize(
    ("text", "columns", "first"),
    [
        ("M,0.4,15\nF,0.5,7\nI,0.3,9\n", ["column_1", "column_2", "column_3"], ["M", "0.4", "15"]),
        ("  1.0  2.0\n 10.0  3.0\n", ["column_1", "column_2"], ["1.0", "2.0"]),
        ("a;b\n1,5;2,5\n3,5;4,5\n", ["a", "b"], ["1,5", "2,5"]),
        ("Trial 7,,\nx,400,y\n1,2,3\n4,5,6\n", ["x", "400", "y"], ["1", "2", "3"]),
        ("dry mass,y\nNA,1\n2,3\n4,5\n", ["dry mass", "y"], ["NA", "1"]),
        ("state,y\nCO,1\nNC,2\nSC,3\n", ["state", "y"], ["CO", "1"]),
        ("dry mass\n1\n2\n", ["dry mass"], ["1"]),
    ],
)
def test_numeric_tables_have_no_structures(file, text, columns, first):
    chunk = as_chunk(file(text), structures=None)
    assert (chunk.columns, chunk.rows[0], chunk.structures) == (columns, first, None)


@pytest.mark.parametrize("header", ["reactant,product", "smiles,parent_smiles", "Drug,solvent_smiles"])
def test_two_plausible_columns_are_both_named(file, header):
    path = file(f"{header}\n<A>,<P>\n")
    first, second = header.split(",")
    with pytest.raises(MolflowError, match=f"'{first}', '{second}'.*--smiles-column"):
        as_chunk(path)
    for name in (second.upper(), "2"):
        assert as_chunk(path, smiles_column=name).structures == [PHENOL]


def test_a_misspelt_column_gets_a_hint(file):
    with pytest.raises(MolflowError, match="Did you mean 'product'"):
        as_chunk(file("reactant,product\n<A>,<P>\n"), smiles_column="prodct")


@pytest.mark.parametrize(
    ("header", "line", "cells", "note"),
    [
        ("smiles,name", "CCO,1,3,7-tri", ["CCO", "1,3,7-tri"], "line 3 has 4 cells, not 2"),
        ("name,smiles", "N,N,N-tri,CCO", ["N,N,N-tri", "CCO"], "kept in 'name'"),
        ("name,smiles,y", "1,2-diol,OCCO,", ["1,2-diol", "OCCO", ""], "kept in 'name'"),
        ("name,smiles", "a,CCO,spare", ["a", "CCO"], "comes 'spare'"),
        ("smiles,name", f"{INCHI},a", [INCHI, "a"], "kept in 'smiles'"),
        ("smiles,name,y", "CCO,a", ["CCO", "a", ""], "line 3 has 2 cells, not 3"),
        ("smiles,name", 'CCO,"5 inch', ["CCO", '"5 inch'], "line 3 has a quote that is not closed"),
    ],
)
def test_a_ragged_row_keeps_its_text_and_its_neighbours(file, header, line, cells, note):
    good = ",".join(PHENOL if name == "smiles" else "x" for name in header.split(","))
    with pytest.warns(MolflowWarning, match=note):
        chunk = as_chunk(file(f"{header}\n{good}\n{line}\n{good}\n"))
    assert chunk.rows == [good.split(","), cells, good.split(",")]
    assert [bool(note) for note in chunk.notes] == [False, True, False]


def test_quotes_that_are_part_of_the_text_stay(file):
    chunk = as_chunk(file('smiles\tname\n<A>\t"best" batch\n<P>\t5"-O-methyl\nCCO\t"a\n""b"""\n'))
    assert chunk.column("name") == ['"best" batch', '5"-O-methyl', 'a\n"b"']


def test_ditto_marks_that_join_rows_are_reported(file):
    with pytest.warns(MolflowWarning, match="quotes join lines 3 to 4"):
        as_chunk(file('smiles,batch\n<A>,one\n<P>,"\nCCO,"\n'))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_encodings(file, encoding):
    chunk = as_chunk(file(f"smiles,Stock (µM)\r\n{PHENOL},25 °C – é\r\n".encode(encoding)))
    assert (chunk.columns, chunk.rows) == (["smiles", "Stock (µM)"], [[PHENOL, "25 °C – é"]])


def test_windows_text_may_first_show_far_down(file):
    chunk = as_chunk(file(b"smiles,unit\n" + b"CCO,none\n" * 9000 + "CCO,µM\n".encode("cp1252")))
    assert chunk.rows[-1] == ["CCO", "µM"]


def test_what_was_assumed_is_said(file, caplog):
    with caplog.at_level(logging.INFO, "molflow"):
        chunk = as_chunk(file("Title\nid,Drug\n\na,<A>\n,\nb,<P>\n"))
    assert chunk.lines == [4, 6]
    assert "skipped 1 title row, structures from column 'Drug'" in caplog.text
    assert "skipped 2 empty rows" in caplog.text


LONG = b"smiles,n\n" + b"".join(b"CCO,%d\n" % number for number in range(20_000))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n \n", "no rows"),
        (codecs.BOM_UTF8, "no rows"),
        (b"smiles,name\n,\n", "no rows"),
        (b"id,name\n1,aspirin\n", "no column holds SMILES.*'id', 'name'.*--smiles-column"),
        (bytes(range(256)) * 4, "binary"),
        (b'{"smiles": "CCO"}\n{"smiles": "CCN"}\n', "JSON"),
        (b"<!DOCTYPE html><p>Sign in", "HTML"),
        (b"BZh91AY&SY....", "only gzip"),
        (gzip.compress(LONG)[:-2000], "cut off"),
        (gzip.compress(b"smiles\nCCO\n")[:-4], "cut off"),
        ("smiles\nCCO\n".encode("utf-16")[:-1], "cut off"),
        (b'smiles,name\nCCO,a\nCCC,"b', "cut off inside quotes at line 3"),
        (b"smiles\nCCO\n" + b"C" * MAX_RECORD + b"\n", "line 3 is longer than the limit"),
        (b"smiles" + b",x" * 10_000 + b"\nCCO" + b",1" * 10_000, "10,001 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_files_are_refused(file, content, message):
    with pytest.raises(MolflowError, match=message):
        as_chunk(file(content))


def test_text_streams(file):
    """The first rows come before the damage at the end is reached."""
    with open_table(file(gzip.compress(LONG)[:-2000])) as table:
        assert len(next(table.chunks(100))) == 100


cells = st.text("ab Z09-.,;|\t\"'\r\n=#µ\\", max_size=6)
structures = st.sampled_from([ASPIRIN, PHENOL, "CCO", "F/C=C\\F", "[Na+].[Cl-]", "CC(N)O |&1:1,2|", INCHI])


@reuses_folder
@given(
    records=st.lists(st.tuples(structures, cells, cells), min_size=1, max_size=12),
    order=st.permutations(range(3)),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    pack=st.sampled_from([bytes, gzip.compress]),
    copies=st.sampled_from([1, 1, 1, 40]),
    size=st.integers(1, 150),
)
@pytest.mark.filterwarnings("ignore:.*look like rows", "ignore:.*of that kind")
def test_records_come_back_unchanged(file, records, order, separator, quoting, ending, encoding, pack, copies, size):
    header, *rows = [[record[index] for index in order] for record in [("smiles", "a", "b"), *records * copies]]

    def line(row):
        text = io.StringIO()
        csv.writer(text, delimiter=separator, quoting=quoting).writerow(row)
        return text.getvalue()[:-2] + ending

    path = file(pack("".join(map(line, [header, *rows])).encode(encoding)))
    with open_table(path) as table:
        marked = [(chunk, table.tell()) for chunk in table.chunks(size)]
    assert table.header == header
    assert [row for chunk, _ in marked for row in chunk.rows] == rows
    assert all(len(chunk) == size for chunk, _ in marked[:-1])
    if len(marked) > 1:
        with reopen_table(path, marked[-2][1], header, None, True) as table:
            assert table.read() == marked[-1][0]


starts = [b"", b"smiles,name\nCCO,", b"\x1f\x8b", b"PK\x03\x04", b"PAR1\x15", b"\xd0\xcf\x11\xe0", codecs.BOM_UTF16]
pieces = [
    b"smiles",
    b"CCO",
    b"sep=",
    b"M  END",
    b"$$$$",
    b"> <a>",
    b"  1  0 V2000",
    b"InChI=",
    *map(str.encode, '\n\r\t ,;|"#1'),
]


@settings(reuses_folder, max_examples=400)
@given(
    start=st.sampled_from(starts),
    rest=st.binary(max_size=200) | st.lists(st.sampled_from(pieces), max_size=30).map(b"".join),
    name=st.sampled_from(["a.csv", "a.smi", "a.sdf"]),
    structures=st.sampled_from([True, None]),
)
@pytest.mark.filterwarnings("ignore::molflow.MolflowWarning")
def test_any_bytes_give_a_table_or_a_refusal(file, start, rest, name, structures):
    with suppress(MolflowError):
        chunk = as_chunk(file(start + rest, name), structures=structures)
        assert {len(row) for row in chunk.rows} == {len(set(chunk.columns))}
