import pytest
from pydantic import field_validator

from schemasim import InputError
from schemasim.formats.yaml_file import parse_yaml
from schemasim.validation import Strict


class Inner(Strict):
    rate: float
    sizes: list[int] | None = None

    @field_validator("rate")
    @classmethod
    def positive(cls, rate):
        if rate <= 0:
            raise ValueError("should be above 0")
        return rate


class Outer(Strict):
    inner: Inner


def test_text_becomes_numbers_where_the_model_says():
    assert parse_yaml("inner: {rate: 1e-3, sizes: [2]}", "f").parse(Outer).inner == Inner(
        rate=0.001, sizes=[2]
    )


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "rate: 1\n  size: 2",
            "f:3: inner: unknown key 'size' (did you mean sizes?); choose from rate, sizes",
        ),
        ("sizes: []", "f:1: the key inner.rate is missing"),
        ("rate: 0,01", "f:2: inner.rate: should be a valid number, not '0,01'"),
        ("rate: nan", "f:2: inner.rate: should be a finite number, not 'nan'"),
        ("rate: -1", "f:2: inner.rate: should be above 0"),
        ("rate: 1\n  sizes:\n  - 1\n  - x", "f:5: inner.sizes.1: should be a valid integer, not 'x'"),
        ("- rate", "f:1: inner: should be a mapping of keys to values, not ['rate']"),
    ],
)
def test_a_fault_is_one_plain_line(body, message):
    with pytest.raises(InputError) as raised:
        parse_yaml(f"inner:\n  {body}", "f").parse(Outer)
    assert str(raised.value) == message
