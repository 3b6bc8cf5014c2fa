"""Floats for a paper: tables in booktabs form, and figures."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence

import pandas as pd

from vidrec_lab.evaluation.compare import Comparison
from vidrec_lab.report import layout

_POINTS_A_CHARACTER = 4.7  # a digit in small type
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


def _header(name: str, width: int, side: str) -> str:
    if len(name) <= width:
        return escape(name)
    lines = r"\\".join(map(escape, textwrap.wrap(name, width)))
    return rf"\shortstack[{side}]{{{lines}}}"


def _cell(text: str, bold: bool, width: int) -> str:
    # An arrow takes no room, so the digits of a column stay in line.
    words, arrow = (text[:-1], text[-1]) if text.endswith(("▲", "▼")) else (text, "")
    cell = rf"\textbf{{{escape(words)}}}" if bold else escape(words)
    cell += rf"\rlap{{{escape(arrow)}}}" if arrow else ""
    if len(text) <= width:
        return cell
    return rf"\parbox[t]{{{width * _POINTS_A_CHARACTER:.0f}pt}}{{\raggedright {cell}\strut}}"


def booktabs(table: pd.DataFrame | Comparison, caption: str, label: str = "table") -> str:
    """One `table` float, labelled "tab:" and `label`. See `layout.one_float` for what it shows."""
    rows = table.table if isinstance(table, Comparison) else table
    sheet = layout.one_float(rows if len(rows.columns) else pd.DataFrame({"no rows": []}))
    widths, sides = sheet.widths(), ["r" if numeric else "l" for numeric in sheet.numeric]
    cells = pd.DataFrame(
        {
            at: [_cell(*cell, width) for cell in zip(sheet.cells[at], sheet.bold[at], strict=True)]
            for at, width in enumerate(widths)
        }
    )
    if sheet.headers[0][-1] == "cutoff" and sheet.cells[0].duplicated().any():
        starts = sheet.cells[0] != sheet.cells[0].shift()
        cells[0] = cells[0].where(starts, "")
        cells.loc[starts & (cells.index > 0), 0] = r"\midrule " + cells[0]
    lines = [
        [escape(header[level]) for header in sheet.headers]
        for level in range(len(sheet.headers[0]) - 1)
    ]
    lowest = list(map(_header, (header[-1] for header in sheet.headers), widths, sides))
    cells.columns = pd.MultiIndex.from_arrays([*lines, lowest]) if lines else pd.Index(lowest)
    body = cells.style.hide(axis="index").to_latex(
        hrules=True, column_format="".join(sides), multicol_align="c"
    )
    wide = layout.span(widths) > layout.COLUMN_WIDTH
    return _float("table", wide, " ".join([caption, *sheet.notes]), label, body.rstrip())


def skeleton(folder: str, names: Sequence[str]) -> str:
    """A document that inputs the floats of these names from `folder`."""
    inputs = (
        rf"\input{{{folder}/{name}.tex}}" + r"\clearpage" * (at % 6 == 5)
        for at, name in enumerate(names)
    )
    lines = [
        "% `vidrec-lab collate` writes this file anew each time, so write your paper in a copy.",
        "% Compile it with pdflatex. The floats need only booktabs and graphicx, so they also suit",
        "% the acmart and IEEEtran classes.",
        r"\documentclass[twocolumn]{article}",
        r"\usepackage[textwidth=7.2in,textheight=9.5in,columnsep=0.16in]{geometry}",
        r"\usepackage{booktabs,graphicx}",
        rf"\graphicspath{{{{{folder}/}}}}",
        r"\setlength{\belowcaptionskip}{4pt}",
        r"\begin{document}",
        r"\section{Results}",
        "The first table gives the verdict on each claim. The rest set the data sets side by side.",
        *inputs,
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"
