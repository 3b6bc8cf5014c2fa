"""Tables for a paper, in booktabs form."""

import textwrap
from collections.abc import Iterable

import pandas as pd

from vidrec_lab.evaluation.compare import Comparison
from vidrec_lab.report import layout

_POINTS_A_CHARACTER = 4.7  # a digit in small type

_SPELLED = {character: "\\" + character for character in "$_%&#{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a line break or a rule, a bare bracket or star would be read as its option.
    "[": "{[}",
    "*": "{*}",
    "▲": r"$^{\uparrow}$",
    "▼": r"$^{\downarrow}$",
}


def escape(text: object) -> str:
    """Text that LaTeX prints as typed; a character that pdfLaTeX lacks shows as its code point."""

    def spell(character: str) -> str:
        plain = character.isprintable() and ord(character) < 256
        return _SPELLED.get(character, character if plain else f"{{[}}U+{ord(character):04X}]")

    return "".join(map(spell, " ".join(str(text).split())))


def _text(cell: object) -> str:
    words = "" if pd.isna(cell) else f"{cell:.4g}" if isinstance(cell, float) else str(cell)
    return " ".join(words.split())


def _header(name: str, width: int, side: str) -> str:
    if len(name) <= width:
        return escape(name)
    lines = r"\\".join(map(escape, textwrap.wrap(name, width)))
    return rf"\shortstack[{side}]{{{lines}}}"


def _cell(text: str, width: int) -> str:
    if len(text) <= width:
        return escape(text)
    return (
        rf"\parbox[t]{{{width * _POINTS_A_CHARACTER:.0f}pt}}{{\raggedright {escape(text)}\strut}}"
    )


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def booktabs(table: pd.DataFrame | Comparison, caption: str) -> str:
    """A `table*` environment for each page that it takes. Arrows mark significant differences."""
    if isinstance(table, Comparison):
        caption = f"{caption} {table.legend}."
        table = table.wide().reset_index()
    else:
        tidy, table = table, layout.metrics_across(table)
        if table is not tidy and "p_holm" in tidy:
            baseline = str(tidy["baseline"].iloc[0]) if "baseline" in tidy else "the baseline"
            caption = f"{caption} {Comparison(tidy, baseline).legend}."
    table = table.rename(columns=lambda name: _text(name).replace("_", " "))
    cells, constants = layout.without_constants(table.astype(object).map(_text))
    lines: list[str] = []
    for part, widths in layout.pages(cells):
        sides = ["r" if pd.api.types.is_numeric_dtype(table[name]) else "l" for name in part]
        words = f"{'Continued. ' * bool(lines)}{caption} {constants}"
        lines += [
            r"\begin{table*}",
            r"\centering\small",
            rf"\caption{{{escape(words)}}}",
            rf"\begin{{tabular}}{{{''.join(sides)}}}",
            r"\toprule",
            _line(map(_header, part.columns, widths, sides)),
            r"\midrule",
            *(_line(map(_cell, row, widths)) for row in part.itertuples(index=False)),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table*}",
        ]
    return "\n".join(lines) + "\n"
