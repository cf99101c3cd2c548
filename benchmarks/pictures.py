"""Makes the README's screenshot and animation from the real app: `python -m benchmarks.pictures`."""

import io
import tempfile
import time
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect

from benchmarks.serving import Server, board, chromium, finished, settle, slider
from sdhc.paths import ASSETS

SIZE = (960, 540)


def screenshot(page: Page) -> Image.Image:
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def wait_until_drawn(page: Page) -> None:
    settle(page)
    page.locator(".js-plotly-plot .main-svg").first.wait_for()
    time.sleep(1.5)


def replay_frames(page: Page) -> list[tuple[Image.Image, int]]:
    """Frames and their milliseconds. Stepping through the replay gives the same ones on a slow machine."""
    frames = []
    scrub = slider(page, "Training step")
    scrub.focus()
    expect(board(page)).to_have_attribute("data-replay", "true")
    last = int(scrub.get_attribute("max") or 0)
    for step in [*range(6), *range(6, last, 3), last]:
        scrub.fill(str(step))
        frames.append((screenshot(page).resize(SIZE, Image.Resampling.LANCZOS), 200))
    return [*frames[:-1], (frames[-1][0], 2500)]


def main() -> None:
    with tempfile.TemporaryDirectory() as home, Server(Path(home)) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(f"{server.host_link}&cor_h=0")
        finished(page)
        wait_until_drawn(page)
        frames = replay_frames(page)
        page.goto(server.url)
        wait_until_drawn(page)
        frames += replay_frames(page)
        page.goto(f"{server.url}/?data=cmnist")
        wait_until_drawn(page)
        frames.append((screenshot(page).resize(SIZE, Image.Resampling.LANCZOS), 2500))

        page.set_viewport_size({"width": 1280, "height": 836})
        page.goto(f"{server.url}/?seeds=5")
        board(page).wait_for()
        wait_until_drawn(page)
        screenshot(page).quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(
            ASSETS / "screenshot.png", optimize=True
        )
    palette = Image.new("RGB", (SIZE[0], 2 * SIZE[1]))
    for row, (frame, _) in enumerate(frames[-2:]):
        palette.paste(frame, (0, row * SIZE[1]))
    palette = palette.quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame, _ in frames)
    first.save(ASSETS / "demo.gif", save_all=True, append_images=rest, duration=[ms for _, ms in frames], loop=0)


if __name__ == "__main__":
    main()
