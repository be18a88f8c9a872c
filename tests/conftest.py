import os
import shutil
import subprocess

import pytest

from helpers import BIN, require


@pytest.fixture
def start():
    """Starts one of the commands, and makes sure that it is gone afterwards."""
    started = []

    def start(name, *args, **options):
        options = {"stderr": subprocess.PIPE, "env": os.environ | {"TZ": "UTC"}} | options
        started.append(subprocess.Popen([BIN / name, *map(str, args)], **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def page():
    """A tab in Chromium. A script error on it fails the test."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, errors = browser.new_page(viewport={"width": 1200, "height": 900}), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        browser.close()
    assert errors == []
