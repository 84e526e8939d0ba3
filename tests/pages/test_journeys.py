"""A student, an instructor and a modeller, from end to end in Chromium."""

import csv
import json
import re
import secrets
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect

from support.classes import new_group, signed_up
from support.pages import PASSWORD

pytestmark = pytest.mark.parametrize("deployment", ["embedded"], indirect=True)

MARKUP = "<img src=x onerror=alert(1)>"


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def train(page):
    page.get_by_role("button", name="Train").click()


def field(page, label):
    return page.get_by_label(label, exact=True)


def drawing(page, title):
    """A figure's picture, once it is drawn."""
    figure = page.locator("figure", has=page.get_by_role("heading", name=title, exact=True))
    figure.wait_for()
    page.evaluate("figure => figure.scrollIntoView()", figure.element_handle())
    expect(figure.locator(".drawing")).to_be_attached()
    assert figure.locator(".drawing .note").all_inner_texts() == []
    return figure.locator(".drawing")


def erase_afterwards(lab, name):
    lab.people.append(SimpleNamespace(user={"name": name}))


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name, "link")
    return download.value.path()


def test_a_student_joins_trains_looks_inside_and_gets_a_token(lab, me, browse):
    page, group, name = browse(), new_group(lab, me), f"<i>{secrets.token_hex(3)}</i>"
    page.goto(lab.url)
    press(page, "Join with a code", "link")
    field(page, "Join code").fill(group["code"])
    page.keyboard.press("Enter")
    expect(page.get_by_text("they can reset your password")).to_be_visible()
    page.get_by_label("user name").fill(name)
    page.get_by_label("password").fill(PASSWORD)
    page.keyboard.press("Enter")
    erase_afterwards(lab, name)

    expect(page.get_by_text("ΔWₖ = rate")).to_be_visible()
    field(page, "Hidden").fill("three")
    train(page)
    expect(field(page, "Hidden")).to_have_accessible_description(re.compile("valid integer"))
    expect(field(page, "Hidden")).to_be_focused()
    field(page, "Hidden").fill("3")
    field(page, "Epochs").fill("20")
    field(page, "Seed").fill("1")
    expect(page).to_have_url(re.compile(r"params\.hidden=3&epochs=20&seed=1"))
    page.audit()
    page.evaluate("""() => {
        const form = document.querySelector("form[data-preview]");
        return fetch(form.action, { method: "POST", body: new FormData(form), redirect: "manual" });
    }""")  # as the first click of two would
    train(page)
    expect(drawing(page, "Learning curve")).to_contain_text("loss (cross_entropy)")
    [run] = me.runs(group=group["name"])
    expect(page.locator(".tiles")).to_contain_text(
        f"{100 * run.wait().summary['test_accuracy']:.3g}%"
    )

    largest = max(np.abs(run.weights_at(0)[matrix]).max() for matrix in ("W1", "W2"))
    expect(drawing(page, "Network")).to_contain_text("hidden1 (3)")
    page.get_by_role("slider").press("Home")
    expect(drawing(page, "Network")).to_contain_text(f"the largest is {largest:.3g}.")
    field(page, "x").fill("2")
    field(page, "y").fill("-0.25")
    answer = run.predict([[2, -0.25]])
    expect(page.locator(".outputs span").last).to_have_text(
        f"{round(answer['outputs'][0][1], 4):g}"
    )
    expect(page.locator(".answer")).to_have_text(answer["predictions"][0])
    page.audit()
    press(page, "Arithmetic", "link")
    expect(page.get_by_role("heading", name="Epoch 1, update 10")).to_be_visible()
    press(page, "Next updates", "link")
    expect(page.get_by_role("heading", name="Epoch 1, update 11")).to_be_visible()

    press(page, "New run", "link")
    expect(field(page, "Hand in to")).to_have_value("")
    page.go_back()
    press(page, "Clone and change", "link")
    expect(field(page, "Hand in to")).to_have_value(group["name"])
    expect(field(page, "Hidden")).to_have_value("3")
    field(page, "Rule").select_option("hopfield")
    expect(field(page, "Data")).to_have_value("dataset:pictures")
    train(page)
    expect(page.locator(".answer")).to_have_text("boat, exactly")
    field(page, "Start from").select_option(label="house")
    press(page, "Hide half")
    page.get_by_role("application").press("Space")
    cue = json.loads(page.locator("[name=text]").input_value())
    assert (cue[0], cue[200:]) == (1, [None] * 200)
    expect(page.locator(".answer")).to_contain_text("house")

    page.locator("header summary").click()
    press(page, "Account and tokens", "link")
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    page.get_by_label("new token").fill("laptop")
    press(page, "Make a token")
    token = lab.http_as(re.search(r"hebb_\S+", page.locator("pre").inner_text())[0])
    assert token.get("/me").json()["name"] == name
    press(page, "Revoke laptop")
    expect(page.get_by_text("The token is revoked")).to_be_visible()
    assert token.get("/me").status_code == 401


def test_an_instructor_sets_an_exercise_and_follows_the_class_on_a_phone(lab, me, browse):
    group = new_group(lab, me)
    page = browse(me, width=375, color_scheme="dark")
    _, unlucky = signed_up(lab, group), signed_up(lab, group)
    press(page, "Groups", "link")
    page.get_by_role("link", name=group["name"]).click()
    press(page, "Set an exercise", "link")
    field(page, "Rule").select_option("scripted")
    field(page, "Losses").fill("0.9, 0.7")
    page.get_by_text("More settings of scripted").click()
    field(page, "Seconds").fill("0.05")
    field(page, "Epochs").fill("100000")
    page.get_by_text("As a link, to hand out").click()
    expect(page.locator("#link")).to_contain_text("epochs=100000")
    exercise, student = page.locator("#link").inner_text(), browse()
    page.audit()

    student.goto(exercise)
    press(student, "Join with a code", "link")
    field(student, "Join code").fill(group["code"])
    student.keyboard.press("Enter")
    student.get_by_label("user name").fill(name := f"zed {secrets.token_hex(3)}")
    student.get_by_label("password").fill(PASSWORD)
    student.keyboard.press("Enter")
    erase_afterwards(lab, name)
    expect(field(student, "Seconds")).to_have_value("0.05")
    train(student)
    curve = student.locator("#curves .mark-line path")
    first = curve.get_attribute("d")
    expect(curve).not_to_have_attribute("d", first)

    page.goto(f"{lab.url}/groups/{group['id']}")
    expect(page.get_by_role("row", name=name)).to_contain_text("running")
    broken = {"rule": "scripted", "params": {"fault": "raise"}, "data": {"dataset": "xor"}}
    for _ in range(2):
        unlucky.submit(broken | {"group": group["name"]})
    failing = page.get_by_role("region", name="Keep failing")
    expect(failing).to_contain_text(f"{unlucky.user['name']} ZeroDivisionError")
    expect(page.get_by_role("region", name="Have run nothing")).to_contain_text("nothing 1")
    page.audit()
    with downloaded(page, "Download CSV").open(encoding="utf-8-sig") as file:
        statuses = sorted(row["status"] for row in csv.DictReader(file))
    assert statuses[:3] == ["failed", "failed", "nothing submitted"]

    [run] = me.runs(owner=name)
    page.goto(f"{lab.url}/runs/{run.id}")
    press(page, "Cancel")
    expect(student.get_by_text("Its epochs so far are kept")).to_be_visible()
    expect(student.get_by_role("link", name="Continue")).to_be_visible()


def test_a_modeller_uploads_compares_and_studies(lab, me, browse):
    page = browse(me)
    rows = "".join(f"{n * 37 % 11};{n % 3 + 1};{[MARKUP, 'plain'][n % 2]}\n" for n in range(40))
    press(page, "Datasets", "link")
    expect(page.get_by_role("link", name="iris")).to_be_visible()
    dropped = page.evaluate_handle(
        """text => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "plots.csv"));
            return transfer;
        }""",
        f"{MARKUP};zone;kind\n{rows}",
    )
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": dropped})
    field(page, "Type of zone").select_option("category")
    press(page, "Read it again")
    expect(page.get_by_text("This is the new reading")).to_be_visible()
    expect(page.get_by_role("region", name="Columns")).to_contain_text("1, 2, 3")
    page.audit()

    press(page, "Train on it", "link")
    field(page, "Target").select_option("kind")
    field(page, "Hidden").fill("2")
    field(page, "Epochs").fill("15")
    train(page)
    expect(drawing(page, "Network")).to_contain_text("zone = 3")
    expect(drawing(page, "Confusion matrix")).to_contain_text(MARKUP[:12])
    assert page.locator("main img").count() == 0
    press(page, "Clone and change", "link")
    field(page, "Hidden").fill("5")
    train(page)
    expect(page.get_by_role("link", name="Continue")).to_be_visible()

    press(page, "Runs", "link")
    field(page, "Tick all on this page").check()
    page.audit()
    press(page, "Compare the ticked runs (2)")
    expect(drawing(page, "Learning curves").locator(".mark-line path")).to_have_count(2)
    headings = page.get_by_role("columnheader").all_inner_texts()
    assert "hidden" in headings
    assert {"seed", "epochs", "rule"}.isdisjoint(headings)
    page.audit()

    page.get_by_role("link", name="1. mlp on plots.csv").click()
    press(page, "Make a study", "link")
    field(page, "Over these values").first.fill("1, [3, 2]")
    field(page, "Seeds").fill("3")
    press(page, "Start the study")
    expect(page.locator(".cells .succeeded")).to_have_count(6)
    [pair] = next(me.studies()).comparison()["pairs"]
    expect(page.get_by_role("region", name="Differences")).to_contain_text(pair["verdict"])
    expect(page.get_by_role("region", name="Conditions", exact=True)).to_contain_text(
        "hidden=[3, 2]"
    )
    curves = drawing(page, "Mean learning curves")
    expect(curves.locator(".mark-area path")).to_have_count(2)
    press(page, "Switch between light and dark")
    expect(curves.locator(".mark-line path").first).to_have_attribute("stroke", "#3d9be0")
    page.audit()
    page.locator("summary", has_text="Export").click()
    assert "hidden=" in downloaded(page, "Table, as Markdown").read_text()

    press(page, "Probes", "link")
    page.get_by_role("link", name="Noise").click()
    field(page, "Levels").fill("0 1")
    field(page, "Repeats").fill("2")
    press(page, "Start the probe")
    expect(page.locator("lab-figure svg").first).to_be_visible()

    press(page, "Details and sharing", "link")
    press(page, "Delete")
    page.audit()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("You have no studies yet")).to_be_visible()

    page.goto(f"{lab.url}/runs/new?rule=evolution&epochs=1&params.population=4")
    field(page, "Data").select_option("world:pole")
    expect(page.get_by_text("The world's settings")).to_be_visible()
    train(page)
    expect(drawing(page, "The body in motion").locator("[name=frame]")).not_to_have_value("0")
