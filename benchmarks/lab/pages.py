"""The pages: answers with 100,000 runs stored, a large comparison, and 60 pages left open."""

import re
import shutil
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
from playwright.sync_api import sync_playwright

from hebblab.store.database import Database
from support.classes import new_group
from support.pages import Visitor
from support.specs import scripted

from .crowded import crowd
from .setting import IRIS, deployments, median_ms, report, seconds, started

WATCHED_SECONDS = 30


class Lecture:
    """A class of 60, of whom one has handed in 100,000 runs."""

    def __init__(self, deployment, lab):
        self.deployment, self.lab, leader = deployment, lab, lab.person()
        self.group, self.people = new_group(lab, leader), [lab.person() for _ in range(60)]
        for person in self.people:
            person.http.post("/me/groups", json={"code": self.group["code"]})
            self.run = person.train(IRIS | {"group": self.group["name"]})
        self.leader, *self.visitors = (
            Visitor(lab.url, person.user["link"]) for person in (leader, *self.people)
        )
        long = {"rule": "mlp", "data": {"dataset": "xor"}, "epochs": 10_000}
        grid = {"params.learning_rate": [0.2, 0.5, 1, 2]}
        self.study = self.people[-1].submit_study({"base": long, "grid": grid, "seeds": 25}).wait()
        crowd(Database(lab.database_url), self.run.id, 100_000)

    def answers(self):
        owner, run, group = self.visitors[-1], self.run.id, self.group["id"]
        for visitor, address in [
            (owner, "/runs/new"),
            (owner, "/runs"),
            (owner, "/runs?sort=-summary.test_accuracy"),
            (owner, "/runs?sort=params.learning_rate"),
            (owner, "/runs?where=params.learning_rate=0.05 and summary.test_accuracy>0.9"),
            (owner, "/runs?name=absent"),
            (owner, "/runs?sort=name"),
            (owner, "/runs?sort=-epoch"),
            (owner, "/runs?rule=som"),
            (owner, "/runs?status=failed"),
            (self.visitors[0], "/runs"),
            (self.leader, "/runs"),
            (owner, f"/runs/{run}"),
            (owner, f"/runs/{run}/arithmetic"),
            (owner, f"/runs/{run}/figures/boundary?epoch=50"),
            (owner, f"/studies/{self.study.id}"),
            (owner, f"/results?study={self.study.id}"),
            (owner, "/datasets"),
            (self.leader, f"/groups/{group}"),
            (owner, "/reference"),
        ]:
            taken = median_ms(lambda v=visitor, a=address: v.get(a).raise_for_status(), 5)
            report(self.deployment, address, f"{taken:.0f} ms")

    def drawing(self):
        """From following a link until the curves have been painted."""
        ids = ",".join(run.id for run in self.people[-1].runs(study=self.study.id))
        cookies = [
            {"name": name, "value": value, "url": self.lab.url}
            for name, value in self.visitors[-1].cookies.items()
        ]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page()
            page.context.add_cookies(cookies)

            def draw():
                page.goto(f"{self.lab.url}/compare?runs={ids}", wait_until="commit")
                page.wait_for_function("() => document.querySelector('.drawing svg')")
                page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

            first, *later = (seconds(draw) for _ in range(6))
            assert page.locator(".mark-line path").count() == 100
        what = "draw 100 runs of 10,000 epochs"
        report(self.deployment, f"{what}, with nothing cached", f"{first:.2f} s")
        report(self.deployment, what, f"{statistics.median(later):.2f} s")

    def watching(self):
        """The API's share of a core just after 60 people open the pages of long runs."""
        slow, api = scripted(10**6, seconds=0.02), psutil.Process(self.lab.api.pid)
        shared = self.people[0].submit(slow)
        shared.share(everyone=True)
        for what in ("one run", "their own runs, most of them queued"):
            runs = [shared if what == "one run" else one.submit(slow) for one in self.people]
            used = sum(api.cpu_times()[:2])
            with ThreadPoolExecutor(60) as threads:
                list(threads.map(_watch, self.visitors, runs))
            share = (sum(api.cpu_times()[:2]) - used) / WATCHED_SECONDS
            report(self.deployment, f"60 pages open on {what}", f"{share:.0%} of a core")
            for run in {run.id: run for run in runs}.values():
                run.cancel()


def _watch(visitor, run):
    """Ask as `live.js` does."""
    ends, pace, answer = time.monotonic() + WATCHED_SECONDS, 0.25, visitor.get(f"/runs/{run.id}")
    while True:
        if answer.raise_for_status().text:
            cursor, pause = re.search(r'cursor="(\w+)" data-pause="(.*?)"', answer.text).groups()
        pause, pace = float(answer.headers.get("Hebblab-Pause", pause)) * pace, min(2 * pace, 1)
        time.sleep(max(0, min(pause, ends - time.monotonic())))
        if time.monotonic() >= ends:
            return
        headers = {"Hebblab-Part": "1", "Hebblab-Cursor": cursor}
        answer = visitor.get(f"/runs/{run.id}", headers=headers)


if __name__ == "__main__":
    for deployment in deployments(__doc__):
        with started(deployment) as lab:
            lecture = Lecture(deployment, lab)
            lecture.answers()
            lecture.drawing()
            lecture.watching()
