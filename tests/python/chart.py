"""Draws a few bar charts side by side, as SVG."""

from html import escape

LABEL_WIDTH, PANEL_WIDTH, BAR_WIDTH, LINE = 100, 220, 150, 28


def bar_chart(names: list[str], panels: dict[str, list[float]]) -> str:
    """Each panel has one value for each name. The first name's bars stand out."""
    width, height = LABEL_WIDTH + PANEL_WIDTH * len(panels), LINE * (len(names) + 1) + 16
    parts = [f'<rect width="{width}" height="{height}" fill="white"/>']
    parts += [
        f'<text x="10" y="{LINE * (line + 1) + 21}">{escape(name)}</text>' for line, name in enumerate(names)
    ]
    for column, (title, values) in enumerate(panels.items()):
        left = LABEL_WIDTH + PANEL_WIDTH * column
        parts.append(f'<text x="{left}" y="22" font-weight="bold">{escape(title)}</text>')
        for line, value in enumerate(values):
            top, length = LINE * (line + 1) + 6, BAR_WIDTH * value / max(values)
            colour, label = "#9aa5b1" if line else "#1f6fb2", f"{value:,.{int(value < 100)}f}"
            parts.append(f'<rect x="{left}" y="{top}" width="{length:.1f}" height="20" fill="{colour}"/>')
            parts.append(f'<text x="{left + length + 6:.1f}" y="{top + 15}">{label}</text>')
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
    return f'{opening} font-family="sans-serif" font-size="14">\n' + "\n".join(parts) + "\n</svg>\n"
