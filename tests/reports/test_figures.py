import pytest

from gatekeeper.reports import figures


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (figures.points(-0.127), "-12.7"),
        (figures.points(-0.0001), "0.0"),
        (figures.points(0.03, signed=False), "3.0"),
        (figures.percent(0.9999), ">99.9%"),
        (figures.percent(0.0001), "<0.1%"),
        (figures.percent(1.0, 0), "100%"),
        (figures.percent(None), "–"),
        (figures.change(-0.127, -0.181, 0.003), "-12.7 points (-18.1 to +0.3)"),
        (figures.level_range(0.4, 0.6), "40.0% to 60.0%"),
        (figures.money(1234.5), "$1,234.50"),
        (figures.money(0.00042), "$0.00042"),
        (figures.seconds(0.0421), "42 ms"),
        (figures.seconds(0.9999), "1.0 s"),
    ],
)
def test_figures(shown, expected):
    assert shown == expected
