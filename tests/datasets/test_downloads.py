"""Finding, downloading and caching a benchmark, against a server on this computer."""

import hashlib
import http.server
import threading
from dataclasses import replace

import pytest
from helpers import SAMPLES

from wlkit import datasets
from wlkit.datasets import catalogue, downloads, parsed_cache
from wlkit.datasets.arff import read_mulan
from wlkit.datasets.catalogue import READERS
from wlkit.datasets.downloads import Source

FILES = {
    "toy.arff": b"""% a comment
@RELATION toy
@attribute 'it\\'s red' {0,1}
@attribute size numeric
@ATTRIBUTE big {0,1}

@data
{0 1, 1 2.5}
{}
{1 -1,2 1}
""",
    "toy.xml": b'<labels xmlns="urn:x">\n<label name="big"/><label name="it\'s red"/></labels>',
}


def checksum(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


@pytest.fixture
def server(monkeypatch, tmp_path):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            content = FILES[self.path[1:]]
            server.requests += 1
            is_missing = server.fault in ("missing", self.path)
            is_busy = server.fault == "busy" and server.requests % 2
            self.send_response(404 if is_missing else 429 if is_busy else 200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(
                {"cut": content[:9], "corrupt": content[::-1]}.get(server.fault, content)
            )

        def log_message(self, *_):
            pass

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.fault = 0, None
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    sources = [
        Source(f"http://127.0.0.1:{server.server_port}/{name}", checksum(content))
        for name, content in FILES.items()
    ]
    monkeypatch.setitem(READERS, "toy", read_mulan)
    monkeypatch.setattr(downloads, "sources_of", lambda _: sources)
    monkeypatch.setattr(catalogue, "NAMES", (*catalogue.NAMES, "toy"))
    monkeypatch.setenv("WLKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("WLKIT_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("WLKIT_OFFLINE")
    yield server
    server.shutdown()
    server.server_close()


def assert_loads():
    data = datasets.load("toy")
    assert data.X.toarray().tolist() == [[2.5], [0], [-1]]
    assert data.Y.to_dict("list") == {"it's red": [1, 0, 0], "big": [0, 0, 1]}


def put(folder, change=lambda content: content):
    (folder / "tabular").mkdir(parents=True)
    for name, content in FILES.items():
        (folder / "tabular" / name).write_bytes(change(content))


def test_it_downloads_once_and_parses_once(server, tmp_path):
    assert_loads()
    for name in FILES:
        (tmp_path / "cache" / "tabular" / name).unlink()
    assert_loads()
    assert server.requests == 2


@pytest.mark.parametrize("fault", ["missing", "cut", "corrupt"])
def test_a_bad_download_is_never_taken_and_says_what_to_put_where(server, tmp_path, fault):
    server.fault = fault
    with pytest.raises(datasets.DataUnavailableError) as error:
        datasets.load("toy")
    for part in ("toy.arff  from  http", "toy.xml  from", str(tmp_path / "data" / "tabular")):
        assert part in str(error.value)
    assert not [path for path in tmp_path.rglob("*") if path.name in FILES]
    server.fault = None
    assert_loads()


@pytest.mark.slow
def test_a_busy_server_is_asked_again(server):
    server.fault = "busy"
    assert_loads()
    assert server.requests == 4


def test_the_error_lists_only_the_files_that_did_not_arrive(server):
    server.fault = "/toy.xml"
    with pytest.raises(datasets.DataUnavailableError, match=r"toy\.xml  from") as error:
        datasets.load("toy")
    assert "toy.arff" not in str(error.value)


@pytest.mark.parametrize("folder", ["data", "cache"])
def test_files_on_disk_come_first_even_as_windows_saves_them(server, tmp_path, folder):
    put(tmp_path / folder, lambda content: b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
    assert_loads()
    assert server.requests == 0


def test_offline_names_a_damaged_file_and_can_fall_back(server, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("WLKIT_OFFLINE", "1")
    put(tmp_path / "data", lambda content: content[:-2])
    with pytest.raises(OSError, match=r"toy\.arff has the wrong checksum"):
        datasets.load("toy")
    assert datasets.load("toy", fallback="circles").name == "circles"
    assert "circles stands in" in capsys.readouterr().out
    assert server.requests == 0
    assert (tmp_path / "data" / "tabular" / "toy.arff").exists()


def test_a_damaged_or_unwritable_cache_does_no_harm(server, tmp_path, monkeypatch):
    put(tmp_path / "data")
    assert_loads()
    (parsed,) = (tmp_path / "cache" / "parsed").iterdir()
    parsed.write_bytes(parsed.read_bytes()[:200])
    assert_loads()
    monkeypatch.setenv("WLKIT_CACHE", str(parsed))  # a file, so no folder can be made in it
    assert_loads()


def test_a_cache_of_format_one_still_opens():
    X, Y = parsed_cache.read(SAMPLES / "parsed-v1.npz")
    assert X.toarray().tolist() == [[2.5], [0], [-1]] and list(Y) == ["a", "b"]


@pytest.mark.parametrize("name", ["image", "mediamill", "bookmarks", "eurlex_dc", "eurlex_sm"])
def test_the_sets_we_have_not_seen_load_from_small_files_of_their_format(
    name, tmp_path, monkeypatch
):
    (tmp_path / "tabular").mkdir()
    sources = []
    for source, content in zip(downloads.sources_of(name), FILES.values(), strict=True):
        (tmp_path / "tabular" / source.name).write_bytes(content)
        sources.append(replace(source, checksum=checksum(content)))
    monkeypatch.setattr(downloads, "sources_of", lambda _: sources)
    monkeypatch.setenv("WLKIT_DATA", str(tmp_path))
    monkeypatch.setenv("WLKIT_CACHE", str(tmp_path))
    assert datasets.load(name).Y.to_numpy().tolist() == [[1, 0], [0, 0], [0, 1]]


def test_every_benchmark_but_one_has_an_address_and_a_checksum():
    for name in set(datasets.NAMES) - {*catalogue.SYNTHETIC, "nuswide"}:
        sources = downloads.sources_of(name)
        assert sources and all(source.url.startswith("http") for source in sources), name
        for algorithm, digest in (source.checksum.split(":") for source in sources):
            assert len(digest) == 2 * hashlib.new(algorithm).digest_size
