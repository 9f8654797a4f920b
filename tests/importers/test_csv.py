from fractions import Fraction

import pytest

from exactnets import BadInput
from exactnets.importers.settings import parse_settings, read_settings

KNOTS = [0, Fraction(1, 8), Fraction(-3, 2)]
TABLE = [[0, 1], [Fraction(1, 2), -2]]


@pytest.fixture
def read_table(tmp_path):
    def read_setting(data, suffix=""):
        (tmp_path / "t.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_settings([f"knots=@{tmp_path / 't.csv'}{suffix}"])["knots"]

    return read_setting


@pytest.mark.parametrize(
    "data",
    [
        "0,1/8,-1.5",
        "0\n0.125\n-1.5\n",
        "0 , 2^-3 , -15e-1,,\n,,,\n",
        "0 0.125 -1.5",
        "0\r0.125\r\N{MINUS SIGN}1.5",
        "0;0,125;-1,5",
        'x1\r\n"0"\r\n"0,125"\r\n"-1,5"\r\n',
        "x\n0\n0,125\n-1,5\n",
        "Run 3 of 2024\n\n# by hand, 1.5\nx\n0\n\n0.125\n-1.5",
        "sep=;\nvalues;Knots\n1;0\n2;0,125\n3;-1,5\n4;\n",
        "knots,values\n# m,m/s\n0,1\n0.125,2\n-1.5,3",
        *[f"{header}\n0\n0.125\n-1.5" for header in ("x_1", "x[0]", "m s^-2", "f (1/s)", "Run 3 of 2024")],
        ",x\n0,0\n1,0.125\n2,-1.5",
        ",0\n0,0\n1,0.125\n2,-1.5",
        "# knots,values\n0,1\n0.125,2\n-1.5,3",
        "# Run 3\n# values knots\n# m m\n1 0\n2 0.125\n3 -1.5",
        "#knots,values\n0,1\n0.125,2\n-1.5,3",
        "#x1,knots\n#1,0\n#2,0.125\n3,-1.5",
        "#measured twice, in mm\n0\n0.125\n-1.5",
        "# knots in order\n0 0.125 -1.5",
        "values;knots\n1,250;0\n2;0,125\n3;-1,5",
        "knots,0,0.125,-1.5\nvalues,1,2,3",
        "0\t0.125\t-1.5".encode("utf-16"),
        "L\N{LATIN SMALL LETTER A WITH DIAERESIS}nge\n0\n0.125\n-1.5".encode("cp1252"),
        "0\n0.125\n-1.5".encode("utf-8-sig"),
        "0\n0.125\n\N{MINUS SIGN}1.5".encode(),
        "\N{NO-BREAK SPACE}0\n0.125\n-1.5".encode("cp1252"),
    ],
)
def test_a_list_is_read_in_any_dialect(read_table, data):
    assert read_table(data) == KNOTS


@pytest.mark.parametrize(
    "data",
    [
        "0,1\n0.5,-2",
        "y1,y2\n0,1\n1/2,-2",
        "y 1,y 2\n0,1\n1/2,-2",
        "a;b\n0;1\n0,5;-2",
        ",0,1\n,0.5,-2",
        "0|1\n.5|-2",
        ",x,y\n2,0,1\n5,0.5,-2",
        ",x,y\na,0,1\nb,0.5,-2",
        "Points\n0,1\n0.5,-2",
    ],
)
def test_a_matrix_is_read_in_any_dialect(read_table, data):
    assert read_table(data) == TABLE


def test_a_column_is_selected_by_name(read_table):
    assert read_table("t,f\n0,1\n0.5,-2", ":f") == [1, -2]
    assert read_table("run 1\n0\n2", ":run 1") == [0, 2]
    with pytest.raises(BadInput, match="no single column is named 'g'"):
        read_table("t,f\n0,1", ":g")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "holds no numbers"),
        ("0\n1\nabc", "line 3, column 1"),
        ("nan\n1\n2", "line 1: .* may be a number"),
        ("O.5\n1\n2", "line 1: .* may be a number"),
        *[
            (f"{above}{cell}\n1\n2", "may be a number or a header")
            for cell in (
                "about 0",
                "~0",
                "x=-1/2",
                "0.5 mm",
                "0.5mm",
                "ca. .5",
                "pi/4",
                "pi",
                "sqrt(2)",
                "\u00bd",
                "Jan-32",
                "np.float64(0.5)",
                "\uff10.\uff15",
            )
            for above in ("", "knots\n")
        ],
        ("0.5 mm,1 mm\n1,2", "line 1: '0.5 mm' may be"),
        ("#DIV/0!\n1\n2", "line 1: .* may be a number"),
        ("values\n0\n1", "no single column is named 'knots'"),
        ("values,knots\n0,\n1,", "is empty"),
        ("knots\nhalf\n1\n2", "line 2: 'half' may be"),
        ("x\n0,5\n1,5\n2,25", "0,5 may be one number or two"),
        ('"V1" "V2"\n"1" 0 1\n"2" 2 3', "line 2 has 3 cells, but the header has 2"),
        (",x\n0.5,1\n2,3", "first column has no header"),
        ("a,b,c\n0,1\n2,3", "line 2, column 3"),
        (",1\n0,2\n1,3", "line 1, column 1"),
        ("0,,1", "column 2"),
        ("knots,values\n0,1\n,2\n1,3", "line 3, column 1"),
        ("knots,values\n0,1\n0,5,2", "line 3 has 3 cells"),
        ('"1,250"\n"2,500"', "decimals or thousands"),
        *[(f"knots\n1\n{cell}\n3", "line 3, column 1") for cell in ("#NV", "#N/D", "#¡VALOR!", "#2", "#")],
        ("#NV\n1\n2", "line 1: '#NV' may be a number"),
        ("knots;values\n0;0,5\n1.250;1,5", "line 3: the separator in '1.250'"),
        ("knots;values\n0;1\n1.250;2", "line 3: the separator in '1.250'"),
        ("knots;values\n0;0.5\n1,5;2", "decimals or thousands"),
        (b"\x00\x01\x02\x00\x00\x00\x03", "binary data"),
        ("0.5;1,5", "decimals or thousands"),
        ('0\n"1', "not CSV"),
    ],
)
def test_ambiguous_or_malformed_tables_are_rejected(read_table, data, message):
    with pytest.raises(BadInput, match=message):
        read_table(data)


@pytest.mark.parametrize("data", [b"", "".encode("utf-8-sig")])
def test_an_empty_file_gets_one_line_and_no_warning(read_table, caplog, data):
    with pytest.raises(BadInput, match="holds no numbers"):
        read_table(data)
    assert caplog.text == ""


def test_one_file_gives_knots_and_values_to_the_command_and_to_a_suite(cli, tmp_path):
    (tmp_path / "f.csv").write_text("knots,values\n0,1\n0.1,-2\n1,1/3\n")
    assert cli("check", "lemma15", "--set", "knots=@f.csv", "--set", "values=@f.csv", "--out", ".").code == 0
    (line,) = cli("verify", "minwidth.lemma15.json", "--json").lines
    assert (line["parameters"]["knots"], line["parameters"]["values"]) == (
        ["0", "1/10", "1"],
        ["1", "-2", "1/3"],
    )
    case = 'id = "lemma15"\nexpect = "proved"\nset = {knots = "@f.csv", values = "@f.csv"}'
    (tmp_path / "suite.toml").write_text(f"[[case]]\n{case}")
    assert cli("check", "--suite", "suite.toml").code == 0


def test_targets_with_one_coordinate_stay_vectors(cli, tmp_path):
    (tmp_path / "v.csv").write_text("0\n0.5\n1\n")
    assert cli("check", "lemma6", "--set", "targets=@v.csv").code == 0


def test_one_point_stays_a_list_of_points(cli, tmp_path):
    (tmp_path / "p.csv").write_text("-2,-3\n")
    assert cli("check", "lemma19", "--set", "points=@p.csv").code == 0


def test_a_unicode_minus_is_read_in_lists_ranges_and_json_files(tmp_path):
    (tmp_path / "a.json").write_text("[\N{MINUS SIGN}1, 2]", encoding="utf-8-sig")
    arguments = ["a=[\N{MINUS SIGN}1, \N{MINUS SIGN}1/2]", f"b=@{tmp_path / 'a.json'}"]
    assert read_settings(arguments) == {"a": [-1, "-1/2"], "b": [-1, 2]}
    assert parse_settings(["n=\N{MINUS SIGN}1..1"]) == {"n": range(-1, 2)}
