"""The account pages, in Chromium."""

import re
import secrets
import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from support.classes import new_group


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page()


def test_a_student_joins_gets_a_token_and_is_reset(lab, me, page):
    errors, name = [], f"<i>{secrets.token_hex(3)}</i>"
    page.on("console", lambda message: errors.append(message.text))
    page.goto(lab.url)
    page.get_by_text("Join with a code").click()
    page.get_by_label("Join code").fill(new_group(lab, me)["code"])
    page.keyboard.press("Enter")
    expect(page.get_by_text("they can reset your password")).to_be_visible()
    page.get_by_label("user name").fill(name)
    page.get_by_label("password").fill("long enough")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(name)

    page.get_by_label("new token").fill("laptop")
    page.get_by_role("button", name="Make a token").click()
    token = lab.http_as(re.search(r"hebb_\S+", page.locator("pre").inner_text())[0])
    assert token.get("/me").json()["name"] == name
    page.get_by_role("button", name="Revoke laptop").click()
    expect(page.get_by_text("The token is revoked")).to_be_visible()
    assert token.get("/me").status_code == 401

    link = me.reset_user(name)
    page.reload()
    expect(page).to_have_title(re.compile("Sign in"))
    page.goto(link)
    expect(page.get_by_text(f"{me.user['name']} reset your password")).to_be_visible()
    page.get_by_label("password").fill("another one")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="API tokens")).to_be_visible()

    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
    assert httpx.get(f"{lab.url}/account", cookies=cookies).status_code == 200
    assert httpx.get(f"{lab.url}/api/v1/me", cookies=cookies).status_code == 401
    forged = httpx.post(f"{lab.url}/account/tokens", data={"name": "x"}, cookies=cookies)
    assert forged.status_code == 400
    page.locator("header summary").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page).to_have_title(re.compile("Sign in"))
    assert httpx.get(f"{lab.url}/account", cookies=cookies).status_code == 302
    assert errors == []
