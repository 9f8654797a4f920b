import gzip
import json
import os
from fractions import Fraction

import pytest

from exactnets import BadInput, Network, check_lemma, prove, verify
from exactnets.storage import files
from exactnets.storage.compact_json import CHUNK_LENGTH
from exactnets.storage.serialization import to_json_value
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.affine import AffineMap, parse_affine_map
from exactnets.trusted.networks.dense import DenseNetwork
from tests.support.dense import HAT, build_dense

TEXT = json.dumps(HAT.to_json())


@pytest.mark.parametrize("name", ["saved.json", "new/saved.json.gz"])
def test_saved_files_round_trip_and_are_deterministic(tmp_path, name):
    path, result = tmp_path / name, check_lemma("lemma16")
    result.network.save(path)
    assert Network.load(path) == result.network
    result.certificate.save(path)
    first = path.read_bytes()
    assert verify(path) and Network.load(path) == result.network
    check_lemma("LEMMA16", M="3", delta=0.03125).certificate.save(path)
    assert path.read_bytes() == first and os.listdir(path.parent) == [path.name]


def test_numbers_beyond_the_int_conversion_limit_are_saved(tmp_path):
    network = build_dense(([[1]], [0]), ([["1e-5000"]], [0]))
    prove(network, "x <= 3", "y <= 3e-5000").certificate.save(tmp_path / "long.json")
    assert verify(tmp_path / "long.json").network([1]) == (Fraction(1, 10**5000),)


@pytest.mark.parametrize("name", ["net.nnet", "net.NPZ", "net.onnx.gz"])
def test_network_load_refers_foreign_formats_to_load_network(name):
    with pytest.raises(BadInput, match="load_network"):
        Network.load(name)


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fail_with_disk_full(descriptor):
        assert os.fstat(descriptor).st_size  # what is synced is the whole file
        raise OSError(28, "No space left on device")

    (tmp_path / "net.json").write_text("old")
    monkeypatch.setattr(os, "fsync", fail_with_disk_full)
    with pytest.raises(BadInput, match="No space left"):
        HAT.save(tmp_path / "net.json")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("net.json", "old")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_and_bare_numbers_are_read(tmp_path, encoding):
    (tmp_path / "net.json").write_text(TEXT.replace('"-1"', "-0.1e1").replace('"2"', "2"), encoding=encoding)
    assert Network.load(tmp_path / "net.json") == HAT


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("\n", "it is empty"),
        ("\n }", "line 2, column 2"),
        ("{}", "must be an object with"),
        (TEXT.replace('"kind": "dense",', ""), 'lacks "kind"'),
        (TEXT.replace('"layers"', '"weights"'), "unknown key"),
        (TEXT[:-9], "not JSON"),
        ("[" * 200_000, "nested too deeply"),
        ("[]", "must be an object"),
        (b"\x80\x04", "not text"),
        (gzip.compress(TEXT.encode())[:-12], "corrupt gzip"),
        (TEXT.replace('"-1"', "NaN"), "NaN is not a number"),
        (TEXT.replace('"-1"', "1e1000000000"), "layers[0].bias[1]"),
        (TEXT.replace('"-1"', "true"), "layers[0].bias[1]"),
        (TEXT.replace('"-1"', '"1/0"'), "layers[0].bias[1]"),
        (TEXT.replace('"kind"', '"layers": [], "kind"'), "'layers' is repeated"),
        (TEXT.replace('"bias"', '"biases"'), "did you mean bias"),
        (TEXT.replace("network/1", "network/9"), "this release reads"),
        (TEXT.replace("dense", "dence"), "did you mean dense"),
        (TEXT.replace("relu", "cosh"), "activation is 'cosh'"),
        (TEXT.replace('"relu"', '{"name": "relu", "alpha": 1}'), "unknown key 'alpha'"),
        (TEXT.replace('["1", "-2"]', '["1"]'), "layers[1].weight has 1 columns"),
        (TEXT.replace('["2"]]', '["2", "3"]]'), "layers[0].weight[1] has 2 entries"),
        (TEXT.replace('"0", "-1"', '"0"'), "layers[0].bias has 1 entries"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_malformed_network_gets_a_one_line_error(cli, tmp_path, content, message):
    (tmp_path / "net.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    line = cli("prove", "net.json", "--show", "y >= 0").get_error_line()
    assert message in line and "net.json" in line


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    (tmp_path / "net.json.gz").write_bytes(gzip.compress(bytes(2**21 + 1)))
    assert files.read_bytes(tmp_path / "net.json.gz") == bytes(2**21 + 1)
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2**21)
    with pytest.raises(BadInput, match="unpacked bytes"):
        Network.load(tmp_path / "net.json.gz")


def test_the_gzip_header_has_no_timestamp_and_no_os(tmp_path):
    files.write_bytes(tmp_path / "a.gz", b"text")
    compressed = (tmp_path / "a.gz").read_bytes()
    assert (compressed[4:10], gzip.decompress(compressed)) == (bytes([0, 0, 0, 0, 0, 255]), b"text")


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    end = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    files.write_bytes(tmp_path / "pipe", b"text")
    assert os.read(end, 9) == b"text"
    os.close(end)


def test_json_is_compact_and_holds_any_integer():
    assert files.encode_json({"a": [1, Fraction(1, 2)]}) == b'{"a":[1,"1/2"]}\n'
    long = "1" + "0" * 5000
    assert json.loads(files.encode_json({"a": [10**5000, 2**12_999, "b"]})) == {"a": [long, 2**12_999, "b"]}
    assert files.parse_json(f"[{long}, 0.1]", "it") == [10**5000, "0.1"]
    assert files.decode_json_bytes(b"\xfe\xff\x00a", "it") == "a"
    assert files.encode_json([10**5000, 2**13_000]).count(b'"') == 4
    with pytest.raises(BadInput, match="'b' is repeated"):
        files.parse_json('{"a": 1, "b": 1, "b": 1}', "it")


def test_a_file_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 4)
    (tmp_path / "a").write_bytes(b"four")
    assert files.read_bytes(tmp_path / "a") == b"four"
    (tmp_path / "a").write_bytes(b"fives")
    with pytest.raises(BadInput, match=": bytes in a file"):
        files.read_bytes(tmp_path / "a")
    with pytest.raises(BadInput, match="cannot be read: No such file or directory$"):
        files.read_bytes(tmp_path / "b")


def test_network_attributes_equality_and_calls():
    wide = build_dense(([[1, "1/2"]], ["-1/3"]), ([[2], [3], [4]], [0, 0, 0]))
    first = wide.layers[0]
    assert (first.weight, first.bias, first.evaluate_at([2, 2])) == (
        ((1, Fraction(1, 2)),),
        (Fraction(-1, 3),),
        (Fraction(8, 3),),
    )
    assert (
        to_json_value(first) == {"weight": [["1", "1/2"]], "bias": ["-1/3"]}
        and parse_affine_map(first, "it") == first
    )
    circuit = Circuit()
    assert [len(layer) for layer in HAT.add_gates(circuit, [circuit.add_input()]).layers] == [2]
    assert Network.from_json({"format": "exactnets.certificate/1", "network": HAT.to_json()}) == HAT
    assert repr(wide) == "<dense relu network from R^2 to R^3, width 1, depth 1>"
    assert HAT("1/4") == HAT(0.25) == HAT([0.25]) == (Fraction(1, 2),)
    assert (
        len({HAT, Network.from_json(HAT.to_json() | {"kind": "Dense"}), wide}) == 2 and wide != HAT != "hat"
    )
    for invalid_call in (lambda: wide([1]), lambda: first.evaluate_at([1]), lambda: first.apply_to_forms([])):
        with pytest.raises(BadInput, match="entries, but needs 2"):
            invalid_call()
    with pytest.raises(BadInput, match="load_network"):
        Network.load("net.ONNX.gz")


@pytest.mark.parametrize(
    "layer",
    [
        ["weight", "bias"],
        {"weight": [["1"]], "bias": ["0"], "more": 1},
        {"weight": "1", "bias": ["0"]},
        {"weight": [["1"]], "bias": "0"},
        {"weight": [], "bias": []},
        {"weight": [[]], "bias": ["0"]},
        {"weight": ["1"], "bias": ["0"]},
    ],
)
def test_a_malformed_layer_is_rejected(layer):
    with pytest.raises(BadInput, match=r"layers\[0\]"):
        Network.from_json(HAT.to_json() | {"layers": [layer]})


@pytest.mark.parametrize("length", [0, 1, CHUNK_LENGTH, CHUNK_LENGTH + 1, 3 * CHUNK_LENGTH])
def test_chunked_encoding_equals_the_standard_encoding(length):
    value = {"a\n": {"b": [[n, {"c": None}] for n in range(length)], "": {}}, "d": [{1: True}, {"e": []}]}
    assert files.encode_json(value).decode() == json.dumps(value, separators=(",", ":")) + "\n"


def test_to_json_value_converts_nested_values():
    value = {"a": (Fraction(1, 2), [HAT, 3, None])}
    assert to_json_value(value) == {"a": ["1/2", [HAT.to_json(), 3, None]]}


def test_a_sparse_network_too_large_to_save_is_rejected_before_allocation(tmp_path):
    size = 100_000
    network = DenseNetwork([AffineMap(size, tuple(AffineForm({index + 1: 1}) for index in range(size)))])
    with pytest.raises(BadInput, match="weights in a saved network: 10,000,000,000 is past the limit"):
        network.save(tmp_path / "net.json")
    assert not list(tmp_path.iterdir())
