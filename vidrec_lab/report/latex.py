"""Tables for a paper, in booktabs form."""

from collections.abc import Iterable

import pandas as pd

from vidrec_lab.evaluation.compare import Comparison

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


def _line(cells: Iterable[object]) -> str:
    def text(cell: object) -> object:
        return "" if pd.isna(cell) else f"{cell:.4g}" if isinstance(cell, float) else cell

    return " & ".join(escape(text(cell)) for cell in cells) + r" \\"


def booktabs(table: pd.DataFrame | Comparison, caption: str) -> str:
    """A `table*` environment. A comparison gives its means, with arrows for significance."""
    if isinstance(table, Comparison):
        caption = f"{caption} {table.legend}."
        table = table.wide().reset_index()
    numeric = map(pd.api.types.is_numeric_dtype, table.dtypes)
    lines = [
        r"\begin{table*}",
        r"\centering\small",
        rf"\caption{{{escape(caption)}}}",
        rf"\begin{{tabular}}{{{''.join('r' if number else 'l' for number in numeric)}}}",
        r"\toprule",
        _line(table.columns),
        r"\midrule",
        *map(_line, table.itertuples(index=False)),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
