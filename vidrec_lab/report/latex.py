"""Floats for a paper: tables in booktabs form, and figures."""

import re
import textwrap
import unicodedata

import pandas as pd

from vidrec_lab.report import layout

_GREEK = {
    letter: rf"$\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')}$"
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_SPELLED = {
    **{character: "\\" + character for character in "$_%&#{}"},
    **_GREEK,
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
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "Δ": r"$\Delta$",
    "\N{MINUS SIGN}": "$-$",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "\N{LEFT SINGLE QUOTATION MARK}": "`",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "“": "``",
    "”": "''",
    "…": r"\ldots{}",
}
_NEEDS_OTHER_FONTS = "«»ÐÞðþ"  # Latin-1, but an error in LaTeX's default encoding


def escape(text: object) -> str:
    r"""Text that LaTeX prints as typed. A character that pdfLaTeX lacks shows as its code point.

    >>> print(escape("ω = 70% of x_1"))
    $\omega$ = 70\% of x\_1
    """

    def spell(character: str) -> str:
        known = character.isprintable() and ord(character) < 256
        plain = known and character not in _NEEDS_OTHER_FONTS
        return _SPELLED.get(character, character if plain else f"{{[}}U+{ord(character):04X}]")

    return "".join(map(spell, " ".join(str(text).split())))


def _float(kind: str, wide: bool, caption: str, label: str, body: str) -> str:
    """A table's caption stands above it, and a figure's below."""
    key = re.sub(r"[^A-Za-z0-9_.+-]+", "-", label)
    head = [rf"\caption{{{escape(caption)}}}", rf"\label{{{kind[:3]}:{key}}}"]
    inside = [*head, r"\small", body] if kind == "table" else [body, *head]
    name = kind + "*" * wide
    return "\n".join([rf"\begin{{{name}}}", r"\centering", *inside, rf"\end{{{name}}}", ""])


def figure(file: str, caption: str, label: str, wide: bool, tall: bool = False) -> str:
    """A `figure` that includes `file` at its own size, or shrunk if it is too `tall` for a page."""
    size = r"[width=\linewidth,height=0.8\textheight,keepaspectratio]" if tall else ""
    return _float("figure", wide, caption, label, rf"\includegraphics{size}{{{file}}}")


def _header(column: layout.Column) -> str:
    lines = [escape(line) for line in textwrap.wrap(column.header[-1], column.width)]
    side, stacked = "r" if column.numeric else "l", r"\\".join(lines)
    return rf"\shortstack[{side}]{{{stacked}}}" if len(lines) > 1 else stacked


def _cell(column: layout.Column, at: int) -> str:
    # An arrow takes no room, so the digits of a column stay in line.
    text = column.cells[at]
    words, arrow = (text[:-1], text[-1]) if text.endswith(("▲", "▼")) else (text, "")
    words = escape(words if len(words) < layout.PAGE_WIDTH else f"{words[:90]}…")
    cell = rf"\textbf{{{words}}}" if at in column.bold else words
    return cell + (rf"\rlap{{{escape(arrow)}}}" if arrow else "")


def booktabs(table: pd.DataFrame, caption: str, label: str = "table") -> str:
    """One `table` float, labelled "tab:" and `label`. See `layout.one_float` for what it shows."""
    sheet = layout.one_float(table)
    head = [
        [rf"\multicolumn{{{len(under)}}}{{c}}{{{escape(name)}}}" for name, under in line]
        for line in sheet.spans()
    ]
    head.append(list(map(_header, sheet.columns)))
    rows = [[_cell(column, at) for column in sheet.columns] for at in range(len(sheet))]
    top, body = ([" & ".join(line) + r" \\" for line in part] for part in (head, rows))
    sides = "".join("r" if column.numeric else "l" for column in sheet.columns)
    lines = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", *top, r"\midrule", *body]
    printed = "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])
    wide = sheet.width > layout.COLUMN_WIDTH
    return _float("table", wide, " ".join([caption, *sheet.notes]), label, printed)
