"""How messages are written into pages."""

from hebblab.service.pages.wording import inline


def test_code_is_marked_and_what_a_message_quotes_is_left_as_it_is():
    assert inline("The rows' label 'a`<b>`c' isn't known. List it in `missing`.") == (
        "The rows&#39; label &#39;a`&lt;b&gt;`c&#39; isn&#39;t known. "
        "List it in <code>missing</code>."
    )
