"""Draw input tokens against steps as SVG."""

import math

WIDTH, HEIGHT = 760, 380
LEFT, RIGHT, TOP, BOTTOM = 56, 610, 40, 330
COLOURS = ("#6b7280", "#b45309", "#1d4ed8", "#047857")
FONT = 'font-family="sans-serif" font-size="13"'
LINE_HEIGHT = 15


def draw_curves(curves: dict[str, list[float]]) -> str:
    steps = max(map(len, curves.values()))
    highest = max(map(max, curves.values()))
    tick = 10 ** math.floor(math.log10(highest)) // 2
    top = math.ceil(highest / tick) * tick

    def x(step: int) -> float:
        return round(LEFT + (RIGHT - LEFT) * step / (steps - 1), 1)

    def y(tokens: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * tokens / top, 1)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" {FONT}>',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>',
        f'<text x="{LEFT}" y="22" font-weight="bold">Input tokens at each step, mean of the runs that reach it</text>',
        f'<text x="{(LEFT + RIGHT) / 2}" y="{BOTTOM + 40}" text-anchor="middle">step</text>',
    ]
    for tokens in range(0, top + 1, tick):
        parts.append(f'<path d="M{LEFT} {y(tokens)}H{RIGHT}" stroke="#e5e7eb"/>')
        parts.append(f'<text x="{LEFT - 8}" y="{y(tokens) + 4}" text-anchor="end">{tokens / 1000:g}k</text>')
    for step in (0, *range(4, steps, 5)):
        parts.append(f'<text x="{x(step)}" y="{BOTTOM + 20}" text-anchor="middle">{step + 1}</text>')
    label_at = 0.0
    for colour, (name, curve) in zip(COLOURS, sorted(curves.items(), key=lambda item: -item[1][-1]), strict=True):
        points = " ".join(f"{x(step)},{y(tokens)}" for step, tokens in enumerate(curve))
        label_at = max(y(curve[-1]), label_at + LINE_HEIGHT)
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts.append(f'<text x="{RIGHT + 8}" y="{label_at}" fill="{colour}">{name}</text>')
    return "\n".join([*parts, "</svg>\n"])
