"""The table of figures, printed as they come and written into the docs."""

import re
from dataclasses import dataclass, field
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/benchmarks.md"
HEADER = ["| measure | ours | beside | ratio | bar | met |", "|---|---|---|---|---|---|"]


def figure(value: float, unit: str) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}{unit}"


@dataclass
class Report:
    rows: list[str] = field(default_factory=list)

    def _add(self, *cells: str) -> None:
        self.rows.append(f"| {' | '.join(cells)} |")
        print(self.rows[-1], flush=True)

    def note(self, measure: str, ours: str, beside: str = "") -> None:
        self._add(measure, ours, beside, "", "", "")

    def below(self, measure: str, ours: float, limit: float, unit: str) -> None:
        self._add(measure, figure(ours, unit), "", "", f"≤ {limit:,g}{unit}", "yes" if ours <= limit else "**no**")

    def share(self, measure: str, ours: float, *, least: float) -> None:
        self._add(measure, f"{ours:.3f}", "", "", f"≥ {least:g}", "yes" if ours >= least else "**no**")

    def ahead(self, measure: str, ours: float, other: tuple[str, float], unit: str, *, by: float) -> None:
        """Ours is to be `by` times better: higher for a rate, otherwise lower."""
        ratio = ours / other[1] if unit.endswith("/s") else other[1] / ours
        self._compare(measure, ours, other, unit, f"{ratio:.2f}× better", f"≥ {by:g}×", ratio >= by)

    def within(self, measure: str, ours: float, other: tuple[str, float], unit: str, *, times: float) -> None:
        ratio = ours / other[1]
        self._compare(measure, ours, other, unit, f"{ratio:.2f}×", f"≤ {times:g}×", ratio <= times)

    def _compare(
        self, measure: str, ours: float, other: tuple[str, float], unit: str, ratio: str, bar: str, met: bool
    ) -> None:
        self._add(
            measure, figure(ours, unit), f"{other[0]}: {figure(other[1], unit)}", ratio, bar, "yes" if met else "**no**"
        )

    def write(self, part: str) -> None:
        start, end = f"<!-- {part} -->", f"<!-- end of {part} -->"
        table = "\n".join([start, *HEADER, *self.rows, end])
        PAGE.write_text(re.sub(f"{start}.*{end}", lambda _: table, PAGE.read_text(), flags=re.DOTALL))
