"""Text that means something to Markdown, GitHub, HTML, XML or a terminal."""

from hypothesis import strategies as st

PIECES = [
    *"`*_[]()<>&~#|\\$@!:-+=.\"' \n\r\t",
    *["``", "```", "`" * 90, "~~~", "**", "\\|", "\n\n", "    ", "1. ", "2) ", "- ", "> ", "# ", "---", "===", "[ ] "],
    *[
        "@team",
        "a@b.test",
        "#12",
        "GH-12",
        "own/repo#3",
        "deadbeef1",
        ":smile:",
        "$x^2$",
        "$$",
        "$5",
        "[^1]",
        "[!NOTE]",
    ],
    *["https://a.test/x", "http", "://", "www", ".a.test", "www.a.test", "[a](b)", "![a](b)", "[a]: b", "mailto:a"],
    *["<script>", "</style>", "<img src=x>", "<!--", "]]>", "&amp;", "&#64;a", "::error::x", "##[error]x", "##"],
    *["\x1b[31m", "\x1b]0;x\x07", "\x00", "\x01", "\x85", "\u202e", "\u2028", "\u00a0", "\ufffe", "word", "今天", "é"],
]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)
