"""The playground as a student meets it, in a notebook or in a page of its own."""

import re

from playwright.sync_api import expect

LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 360, "height": 700}


class Playground:
    def __init__(self, page):
        self.page, self.root = page, page.locator(".wlkit-playground")
        self.status, self.line = self.root.locator(".status"), self.root.locator("code")
        self.maps = self.root.locator(".maps .square canvas")

    def __getitem__(self, name):
        return self.root.get_by_label(name, exact=True)

    def press(self, words):
        self.root.get_by_role("button", name=words, exact=True).click()

    def choose_shape(self, name):
        self["shape"].get_by_text(name, exact=True).click()

    def settled(self, in_line, epoch=None):
        expect(self.line).to_contain_text(in_line)
        expect(self.status).to_have_text(re.compile("^Done"))
        if epoch:
            expect(self.maps.last).to_have_attribute("data-epoch", str(epoch))
        self.wait_for_frame()

    def wait_for_frame(self):
        """The status and the line change at once; the maps and their captions at the next frame."""
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def drawing(self, number=0):
        self.wait_for_frame()
        return self.maps.nth(number).evaluate("canvas => canvas.toDataURL()")

    def paint(self, label, *keys):
        """One point, where these arrow keys lead."""
        self["paint"].select_option(label)
        for key in (*keys, "Enter"):
            self.maps.first.press(key)
