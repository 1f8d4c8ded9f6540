import pytest

from twiceshy_core.text.output import clean


@pytest.mark.parametrize(
    ("printed", "read"),
    [
        ("\x1b[1;31merror:\x1b[0m\x1b(B dirty", "error: dirty"),
        ("\x9b38:5:196mred", "red"),
        ("\x1b]0;a title\x07\x1b]8;;https://example.com\x1b\\v2\x1b]8;;\x1b\\", "v2"),
        ("\x1bP1$r\x1b\\v2", "v2"),
        ("one\r\ntwo\r\r\n", "one\ntwo\n"),
        ("error: no\r 50%\r100%", "error: no\n 50%\n100%"),
        ("first\nwaiting |\r\x1b[Kwaiting /\x1b[2K\x1b[1Gv2", "first\nv2"),
        ("\x1b[31mkept\x1b[m\x1b[K\r\n", "kept\n"),
        ("b\bbo\bold|\b\n\bnext", "bold\nnext"),
        ("\ufeffv\x002\x07\tné", "v2\tné"),
        ("\x1b]0;a title that never ends\nerror", "0;a title that never ends\nerror"),
    ],
)
def test_output_is_read_as_a_terminal_would_show_it(printed, read):
    assert clean(printed) == read
    assert clean(read) == read
