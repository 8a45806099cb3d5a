import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tisim import InputError
from tisim.formulas.evaluate import on_host
from tisim.formulas.parse import parse

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("text", "value"),
    [("2*r^2", 18), ("-r**2", -9), ("2^-1/r", 1 / 6), (" 1/2 *\n r", 1.5), ("1e-1*σ", 0.7), ("r**0.5*r**-2.5", 1 / 9)],
)
def test_arithmetic(text, value):
    assert on_host(parse(text, ["r"], ["σ"]), {"r": 3, "σ": 7}) == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("σ*r^2 + sgma", "unknown name 'sgma' at position 9 "),
        ("  r + bessel(r)", "unknown function 'bessel' at position 7 "),
        ("r +* 2", "cannot read the arithmetic at position 4 "),
        ("", "cannot read"),
        ("min(r)", "min needs 2 arguments"),
        ("r.real", "other than arithmetic at position 1 "),
        ("r if r else 1", "other than arithmetic"),
        ("r % 2", "other than arithmetic"),
        ("r # + 1", "unexpected '#'"),
        ("r/0", "not a finite real number"),
        ("r*sqrt(-1)", "not a finite real number"),
        ("9**9**9**9", "not a finite real number"),
        ("(" * 500 + "r" + ")" * 500, "cannot read|too deeply"),
        ("r+" * 1500 + "r", "2000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_not_arithmetic_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text, ["r"], ["σ"])


def test_text_is_never_run(tmp_path):
    with pytest.raises(InputError):
        parse(f"open({str(tmp_path / 'made')!r}, 'w')", ["r"])
    assert not (tmp_path / "made").exists()


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*"r120+-*/^(), .'\0é", "exp(", "log(", "erfc(", "max(", "1e308"]), max_size=12).map(
        "".join
    )
)
def test_any_text_gives_an_expression_in_its_variables_or_an_input_error(text):
    try:
        expression = parse(text, ["r"])
    except InputError:
        return
    assert {str(name) for name in expression.free_symbols} <= {"r"}
    assert on_host(expression, {"r": [1.0, 2.0]}).shape in ((), (2,))
