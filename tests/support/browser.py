"""Headless Chromium, as the system has it."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 30_000


@contextmanager
def launched(*arguments):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        # Playwright turns off the cache that Back uses, which people's browsers have.
        yield playwright.chromium.launch(
            executable_path=program,
            args=arguments,
            ignore_default_args=["--disable-back-forward-cache"],
        )
