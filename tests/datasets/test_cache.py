import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from molflow import MolflowError, MolflowWarning, datasets
from molflow.cli.app import app
from molflow.datasets.frames import load

CONTENT = b"smiles,y\nCCO,1.1\n"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server in place of every real address, and an empty cache."""
    served, requests = {"/toy.csv": CONTENT}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200 if self.path in served else 404)
            self.end_headers()
            self.wfile.write(served.get(self.path, b""))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{http.server_port}"
        registry = datasets.registry()
        for name, dataset in registry.items():
            files = [file.model_copy(update={"url": f"{address}/{name}.{file.url[-3:]}"}) for file in dataset.files]
            monkeypatch.setitem(registry, name, dataset.model_copy(update={"files": tuple(files)}))
        file = {"name": "toy.csv", "url": f"{address}/toy.csv", "sha256": hashlib.sha256(CONTENT).hexdigest()}
        monkeypatch.setitem(registry, "toy", datasets.Dataset(description="", credit="", licence="", files=[file]))
        monkeypatch.setenv("MOLFLOW_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield SimpleNamespace(files=served, requests=requests, toy=tmp_path / "cache" / "toy" / "toy.csv")
        http.shutdown()


def cli(*arguments):
    return CliRunner().invoke(app, ["data", *arguments])


def test_get_downloads_once_and_list_shows_it(server):
    assert "toy (not downloaded)" in cli("list").stdout
    for _ in range(2):
        assert cli("get", "toy").stdout == f"{server.toy}\n"
    assert datasets.path("toy").read_bytes() == CONTENT
    assert server.requests == ["/toy.csv"]
    assert "toy (downloaded)" in cli("list").stdout
    assert "Sorkun, Khetan and Er, Sci. Data 2019. Licence: CC0" in cli("list").stdout


def test_path_never_downloads(server):
    with pytest.raises(MolflowError, match="molflow data get toy"):
        datasets.path("toy")
    assert not server.requests


@pytest.mark.parametrize(("served", "message"), [({"/toy.csv": b"changed"}, "hash differs"), ({}, "404")])
def test_a_failed_download_leaves_nothing(server, served, message):
    server.files.clear()
    server.files.update(served)
    result = cli("get", "toy")
    assert result.exit_code == 2
    assert message in result.stderr
    assert not server.toy.parent.exists()


def test_a_damaged_file_is_refused_and_then_replaced(server):
    datasets.get("toy")
    server.toy.write_bytes(CONTENT[:-3])
    with pytest.raises(MolflowError, match="not the published file"):
        datasets.path("toy")
    assert datasets.get("toy")[0].read_bytes() == CONTENT


def test_unknown_names_are_answered_with_the_known_ones(server):
    assert "aqsoldb" in cli("get", "aqsol").stderr
    with pytest.raises(MolflowError, match=r"it has toy\.csv"):
        datasets.path("toy", "../other.csv")


def test_a_cache_that_cannot_be_made_is_named(server):
    server.toy.parents[1].write_text("a file")
    with pytest.raises(MolflowError, match="Set MOLFLOW_DATA"):
        datasets.get("toy")


def test_wave_comes_out_of_one_archive_without_the_columns_that_give_its_target_away(server):
    positions = [f"{axis}{converter}" for converter in range(1, 50) for axis in "XY"]
    header = [*positions, *(f"Power{converter}" for converter in range(1, 50)), "qW", "Total_Power"]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for site, total in [("Perth", 4e6), ("Sydney", 3e6)]:
            writer.writestr(f"WEC/WEC_{site}_49.csv", f"{','.join(header)}\n{'1,' * 148}{total}\n")
    server.files["/wave.zip"] = archive.getvalue()

    with pytest.warns(MolflowWarning, match="cannot be checked"):
        datasets.get("wave")
    frame = load("wave")
    assert list(frame.columns) == [*positions, "Total_Power"]
    assert list(frame["Total_Power"]) == [4e6, 3e6]
    assert server.requests == ["/wave.zip"]


def test_a_page_in_place_of_an_archive_is_refused(server):
    server.files["/wave.zip"] = b"<html>moved</html>"
    assert "not a zip archive" in cli("get", "wave").stderr
    assert not datasets.is_cached("wave")
