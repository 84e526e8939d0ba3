"""The gallery of experiments, their forms and their reports."""

import pytest
from playwright.sync_api import expect

from hebblab.experiments import catalogue
from support.pages import Visitor, complaint, texts
from support.specs import scripted

pytestmark = pytest.mark.parametrize("deployment", ["embedded"], indirect=True)

MARKUP = "<img src=x onerror=alert(1)>"


def test_from_the_gallery_to_a_report_on_ones_own_file_and_into_its_study(me, browse, tmp_path):
    series = f"{MARKUP}\n" + "\n".join(str(at % 7 + at / 100) for at in range(200))
    (file := tmp_path / "weekly.csv").write_text(series)
    page = browse(me, width=390)
    page.get_by_role("link", name="Experiments").click()
    page.audit()
    page.get_by_role("link", name="Forecasting from a delay line").click()
    page.get_by_label("Upload the series file").set_input_files(file)
    page.get_by_label("Seeds").fill("0")
    page.get_by_role("button", name="Run the experiment").click()
    expect(page.get_by_label("Seeds")).to_have_attribute("aria-invalid", "true")
    page.audit()
    page.get_by_label("Seeds").fill("2")  # and the file need not be chosen again
    page.get_by_role("button", name="Run the experiment").click()
    expect(page.get_by_role("heading", name="2 of 2 checks hold")).to_be_visible()
    figure = page.locator("figure").first
    figure.scroll_into_view_if_needed()
    expect(figure.locator("lab-figure svg")).to_contain_text(MARKUP)
    page.audit()
    page.get_by_role("link", name="forecast", exact=True).click()
    expect(page.get_by_role("link", name="4 succeeded")).to_be_visible()


def test_each_has_a_form_that_complains_beside_a_missing_or_wrong_file(lab, me):
    visitor = Visitor(lab.url, me.user["link"])
    links = visitor.page("/experiments").select("a.card")
    assert len(links) == len(catalogue.NAMES)
    assert all(visitor.page(link["href"]).select("main form button") for link in links)
    form = visitor.page("/experiments/sonar")
    assert "UCI" in complaint(visitor.send_form(form), "files.train")
    for content, words in ("a,b\n1,x\n2,y\n", "60 numbers"), ("a\0b", "NUL"):
        answer = visitor.send_form(form, files={"upload.train": ("t.csv", content)})
        assert words in complaint(answer, "files.train")
    assert list(me.analyses()) == []


def test_a_report_is_queued_once_is_private_and_is_deleted_with_its_studies(lab, me):
    visitor, stranger = (Visitor(lab.url, one.user["link"]) for one in (me, lab.person()))
    form = visitor.page("/experiments/noise-cancelling")
    address = visitor.send_form(form).address
    assert visitor.send_form(form).address == address
    [queued] = me.analyses()
    observed = [check.observed for check in queued.report().checks]
    report = visitor.page(address)
    assert texts(report, "td strong") == observed
    assert "rule: widrow_hoff" in report.select_one("pre").text
    picture = report.find("a", string="SVG")["href"]
    assert visitor.get(picture).text.startswith("<svg")
    assert [stranger.get(one).status_code for one in (address, picture)] == [404, 404]
    probe = me.train(scripted()).submit_probe("noise", repeats=1)
    assert visitor.get(f"/reports/{probe.id}").status_code == 404
    visitor.send_form(report, "form[action$=delete]")
    assert list(me.studies()) == list(me.analyses(kind="experiment")) == []
