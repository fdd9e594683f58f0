"""What one would write without recorder: `plain_playwright.py URLFILE`. It stores nothing."""

import asyncio
import shutil
import sys
from pathlib import Path

from playwright.async_api import async_playwright


async def main(urls: list[str]) -> None:
    at_once = asyncio.Semaphore(6)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium-headless-shell"))

        async def look_at(url: str) -> None:
            async with at_once, await browser.new_page() as page:
                await page.goto(url, wait_until="networkidle")
                await page.content()
                await page.screenshot(full_page=True)

        await asyncio.gather(*map(look_at, urls))


asyncio.run(main(Path(sys.argv[1]).read_text().split()))
