"""A learner at JupyterLab."""

import re

from playwright.sync_api import expect

MINUTE = 60_000


def sees(tab, words):
    expect(tab.get_by_text(words).first).to_be_visible(timeout=2 * MINUTE)


def sign_in(page, af):
    page.locator("input[name=username]").fill("admin")
    page.locator("input[name=password]").fill(af.workspace.state.secrets.password)
    page.get_by_role("button", name="Sign in").click()


class Learner:
    """Has a mouse and a keyboard, and nothing else."""

    def __init__(self, page):
        self.page = page
        self.document = None  # the tab in front

    def wait_for_kernel(self):
        expect(self.page.get_by_text("Python 3 (ipykernel) | Idle")).to_be_visible(
            timeout=2 * MINUTE
        )

    def menu(self, name, item):
        self.page.get_by_role("menuitem", name=name, exact=True).click()
        self.page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()

    def switch_to(self, name, path=""):
        """`path` tells two tabs of one name apart."""
        dock = self.page.locator("#jp-main-dock-panel")
        tab = dock.get_by_role("tab", name=name)
        tab = tab.and_(dock.locator(f"[title*='Path: {path}']")) if path else tab
        tab.click(timeout=2 * MINUTE)
        self.document = dock.locator(f"[aria-labelledby='{tab.get_attribute('id')}']")

    def open_file(self, path):
        self.menu("File", "Open from Path…")
        self.page.locator(".jp-Dialog input").fill(path)
        self.page.keyboard.press("Enter")
        self.switch_to(path.rpartition("/")[2], path)

    def cell(self, code):
        editor = self.page.locator(".cm-content", has_text=code)
        return self.document.locator(".jp-CodeCell", has=editor).first

    def run(self, code, fails=False):
        """Runs a cell, and gives what it showed."""
        cell = self.cell(code)
        prompt = cell.locator(".jp-InputPrompt")
        prompt.click()
        self.menu("Edit", "Clear Cell Output")
        expect(prompt).to_have_text("[ ]:")
        self.page.keyboard.press("Control+Enter")
        expect(prompt).to_have_text(re.compile(r"\[\d+\]"), timeout=4 * MINUTE)
        errors = self._errors(cell).all_text_contents()
        assert bool(errors) == fails, errors
        return cell.locator(".jp-OutputArea").text_content()

    def run_all(self):
        self.menu("Edit", "Clear Outputs of All Cells")
        expect(self.document.locator(".jp-OutputArea-output")).to_have_count(0)
        self.menu("Run", "Run All Cells")
        last = self.document.locator(".jp-CodeCell .jp-InputPrompt").last
        ended = last.filter(has_text=re.compile(r"\[\d+\]")).or_(self._errors()).first
        expect(ended).to_be_attached(timeout=5 * MINUTE)
        assert self.errors() == []

    def retype(self, within, old, new):
        """Replaces the line that holds `old`, and keeps its indent."""
        within.locator(".cm-line", has_text=old).click()
        for key in ("End", "Shift+Home"):
            self.page.keyboard.press(key)
        self.page.keyboard.type(new)

    def click(self, cell, button):
        """Clicks a button in a cell's output, and waits until that has run the cell."""
        prompt = cell.locator(".jp-InputPrompt")
        expect(prompt).to_have_text(re.compile(r"\[\d+\]"), timeout=4 * MINUTE)
        before = prompt.text_content()
        cell.get_by_role("button", name=button, exact=True).click()
        expect(prompt).not_to_have_text(before)

    def open_exercise(self, card):
        """Gives the editor that opens beside the lesson."""
        card.get_by_role("button", name="Open the file").click()
        editor = self.page.locator(".jp-FileEditor:visible")
        expect(editor.locator(".cm-focused")).to_be_visible()
        return editor

    def save(self):
        """JupyterLab writes the file, and then its checkpoint."""
        with self.page.expect_response(
            lambda reply: reply.request.method == "POST" and "/checkpoints" in reply.url
        ):
            self.page.keyboard.press("ControlOrMeta+s")

    def follow(self, link):
        """Clicks what opens a new tab, and gives that tab."""
        with self.page.context.expect_page() as opened:
            link.click()
        return opened.value

    def pictures(self):
        script = "images => images.filter(image => image.naturalWidth > 0).length"
        return self.document.locator(".jp-OutputArea img").evaluate_all(script)

    def errors(self):
        return self._errors().all_text_contents()

    def _errors(self, within=None):
        # JupyterLab gives a traceback this type too.
        return (within or self.document).locator(
            "[data-mime-type='application/vnd.jupyter.stderr']"
        )
