"""Writing results into docs/performance.md, each between its markers, and drawing its chart."""

import re
from collections.abc import Iterable
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"


def table(headings: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [headings, ["---"] * len(headings), *rows])


def publish(section: str, text: str) -> None:
    print(text, end="\n\n", flush=True)
    page = DOCS / "performance.md"
    between = re.compile(rf"(?<=<!-- {section} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    page.write_text(between.sub(lambda _: f"\n{text}\n\n", page.read_text(), count=1))


def draw_ratios(ratios: dict[str, float]) -> None:
    left, row, height = 130, 22, 22 * len(ratios) + 40
    scale = 420 / max(*ratios.values(), 1)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 600 {height}" font-family="sans-serif" font-size="13">',
        f'<rect width="600" height="{height}" fill="white"/>',
    ]
    for i, (name, ratio) in enumerate(ratios.items()):
        y = 10 + row * i
        parts += [
            f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{name}</text>',
            f'<rect x="{left}" y="{y}" width="{scale * ratio:.0f}" height="17" fill="#4477aa"/>',
            f'<text x="{left + scale * max(ratio, 1) + 6:.0f}" y="{y + 13}">{ratio:.2f}</text>',
        ]
    parts += [
        f'<path d="M{left + scale:.0f} 4V{height - 26}" stroke="black" stroke-dasharray="3"/>',
        f'<text x="{left + scale:.0f}" y="{height - 10}" text-anchor="middle">the fastest peer</text>',
    ]
    (DOCS / "performance.svg").write_text("\n".join([*parts, "</svg>\n"]))
