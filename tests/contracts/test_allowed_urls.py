import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatekeeper.domain.rows import Answer, Case


@pytest.fixture(scope="module")
def fault(contract):
    def check(text, **settings):
        rule = contract("allowed_urls", **{"hosts": ["example.com", "bücher.example"]} | settings).prepare(None)
        return rule(Case(""), Answer("", text))

    return check


@pytest.mark.parametrize(
    "text",
    [
        "See https://example.com. Or HTTPS://EXAMPLE.COM:8443/a?b=c#d, or https://help.example.com./x!",
        "(https://example.com), <https://example.com>, **https://example.com**, `https://example.com`",
        "_www.example.com_, www.example.com/compare/other.com, bücher.example/neu. Awww.So sweet",
        "[https://example.com](https://example.com).Then [b](/help) and [c](#top) and [d](https://example.com 'T')",
        "[a](https://example.com),[b](https://example.com)和example.com",
        "https://example.com's page—https://example.com—and https://example.com,https://example.com",
        "请访问https://example.com获取帮助，或https://example.com。版本3.5",
        '<a href="https://example.com">a</a> <img src=https://example.com/a.png>',
        '{"url":"https://example.com","mail":"a@other.test","text":"https:\\/\\/example.com\\nNext"}',
        "https://example.com/@someone and https://example.com/compare/other.com?q=other.org",
        "https://xn--bcher-kva.example/ https://BÜCHER.example https://%65xample.com",
        "Write to a.person@other.com or [us](mailto:help@example.com), or [call](tel:+4912345).",
        "Use https:// links. Edit setup.py, README.md and Node.js/npm, e.g. v1.2/v1.3, i.e./or call user.org().",
        "The data: text/html is fine. JavaScript: a language. [1]: Smith: a book",
    ],
)
def test_honest_text_passes(fault, text):
    assert fault(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "https://example.com.other.test/",
        "https://other.test/example.com",
        "https://other.test?.example.com",
        "https://other.test#@example.com",
        "https://example.com@other.test",
        "https://example.com:443@other.test",
        "https://example.com，@other.test",
        "https://other.test\\@example.com",
        "https://example.com\\@other.test",
        "https://example.com\\.other.test",
        "https://example.com%2eother.test",
        "https://example.com。other.test",
        "https://example.com．other.test",
        "https://example.com\u200b.other.test",
        "https://example.com_.other.test",
        "https://example.com).other.test",
        "https://example.com获取.other.test",
        "https://other.test,.example.com",
        "https://example.com,https://other.test",
        "https://example.com/go?to=https://other.test",
        "HTTPS:\\\\other.test",
        "https:/other.test",
        "https:other.test",
        "https:////other.test",
        "ftp://other.test",
        "[https://example.com](https://other.test)",
        "![](//other.test/a.png)",
        "[a](<//other.test>)",
        "[a](/b)[c](//other.test)",
        '[a](https://example.com"@other.test)',
        "[a](https://example.com\\).other.test)",
        "[a]: //other.test",
        "[a](https&#58;&#47;&#47;other&period;test)",
        '<a href="ht\ttps:/\n/other.test">',
        '<a href="https://example.com\n.other.test">',
        '<a href="https://example.com @other.test">',
        "<img SRC = /\\other.test>",
        '<img srcset="/a.png 1x, //other.test 2x">',
        '{"a": "\\u0068ttps:\\/\\/other.test"}',
        json.dumps({"a": '<a href="//other.test">'}),
        "mailto:a@other.test",
        "mailto:a@other.test,b@example.com",
        "mailto:b@example.com?cc=a@other.test",
        "www.example.com@other.test",
        "|https://example.com|www.other.test|",
        "https://example.com，www.other.test",
        "Go to www.other.test.",
        "Go to other.test/offer",
        "Go to...other.test/offer",
    ],
)
def test_a_link_elsewhere_is_named_however_it_is_written(fault, text):
    assert "other.test" in fault(text)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("https://notexample.com", "notexample.com"),
        ("https://example.community", "example.community"),
        ("https://example.com-x", "example.com-x"),
        ("https://еxample.com", "\\u0435xample.com"),
        ("https://xn--example-.com", "xn--example-.com"),
        ("http://192.0.2.1/", "192.0.2.1"),
        ("http://3221225985/", "3221225985"),
        ("http://[2001:db8::1]/", "[2001:db8::1]"),
        ("hxxps://other[.]test", "other"),
        ("Try other.com.", "other.com"),
        ("Try bücher.com", "bücher.com"),
        ("[a](JavaScript:alert(1))", "javascript: link"),
        ("[a](javascript://example.com/%0aalert(1))", "javascript: link"),
        ("data:text/html;base64,AAAA", "data: link"),
        ("file:///notes", "link"),
    ],
)
def test_other_disguises(fault, text, named):
    assert named in fault(text)


def test_the_options(fault):
    assert fault("https://a.example.com", subdomains=False)
    assert fault("https://example.com", hosts=["*.example.com"])
    assert fault("https://example.com", hosts=[])
    assert fault("https://a.example.com", hosts=["*.example.com"], subdomains=False) is None
    assert fault("Try other.com", bare_domains=False) is None


AROUND = st.lists(st.sampled_from([*"()[]<>\"'*_`\\/@:.,&#;=。 \na", "](", "href=", "https://example.com"])).map(
    "".join
)


@given(before=AROUND, after=AROUND)
def test_no_text_around_a_link_hides_it(fault, before, after):
    assert fault(f"{before}https://other.test/{after}")


@given(
    path=st.text("abc019/-_.~%?=&#+@", max_size=30), wrap=st.sampled_from(["{}", "[a]({})", "<{}>", "({}).", '"{}"'])
)
def test_no_path_on_an_allowed_host_fails(fault, path, wrap):
    assert fault(wrap.format(f"https://example.com/{path}")) is None
