"""Each job as a bare Playwright script does it, which knows the site and checks nothing.

As a program: bare.py CHROMIUM JOB URL
"""

import asyncio
import sys

from playwright.async_api import Page, async_playwright

ROWS = "[...document.querySelectorAll('tbody tr')].map(row => [row.cells[0].innerText, row.cells[1].innerText])"


async def table(page: Page, url: str) -> str:
    await page.goto(url)
    return str(await page.evaluate(ROWS))


async def whole_list(page: Page, url: str) -> str:
    rows = await table(page, url)
    while onward := await page.evaluate("document.querySelector('[rel=next]')?.href"):
        rows += await table(page, onward)
    return rows


async def replay(page: Page, url: str) -> str:
    await page.goto(url)
    await page.get_by_role("button", name="Add one").click()
    return await page.inner_text("#tally")


async def task(page: Page, url: str) -> str:
    await page.goto(url)
    return await page.inner_text("body")


async def _main(chromium: str, job: str, url: str) -> None:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        print(await globals()[job](await browser.new_page(), url))


if __name__ == "__main__":
    asyncio.run(_main(*sys.argv[1:]))
