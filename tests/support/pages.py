"""Using the pages with no browser: reading their HTML, and posting their forms."""

import httpx
from bs4 import BeautifulSoup

PASSWORD = "long enough"


class Visitor(httpx.Client):
    """Someone who has signed in with their one-time link."""

    def __init__(self, url, link):
        super().__init__(base_url=url, follow_redirects=True, timeout=120, verify=False)
        self.send_form(self.page(link), password=PASSWORD)

    def page(self, address, **params):
        return parsed(self.get(address, params=params or None))

    def send_form(self, page, selector="main form[method=post]", /, files=None, **changes):
        """Post a form as a browser would, with some of its fields changed."""
        form = page.select_one(selector)
        address = page.address.join(form.get("action", ""))
        return parsed(self.post(address, data=values(form) | changes, files=files))


def parsed(response):
    assert response.status_code == 200, response.text
    page = BeautifulSoup(response.text, "html.parser")
    page.address = response.url
    return page


def values(form):
    found = {}
    for control in form.select("[name]"):
        if control.name == "select":
            chosen = control.select_one("[selected]") or control.option
            found[control["name"]] = chosen.get("value", chosen.text)
        elif control.name == "textarea":
            found[control["name"]] = control.text
        elif control.get("type") not in ("checkbox", "file") or control.has_attr("checked"):
            found[control["name"]] = control.get("value", "")
    return found


def complaint(page, name):
    """What is said beside a field that is marked as wrong."""
    control = page.select_one(f'[name="{name}"][aria-invalid]')
    return control and page.find(id=control["aria-describedby"]).text


def texts(page, selector):
    return [" ".join(one.text.split()) for one in page.select(selector)]
