"""Floats for a paper: tables in booktabs form, and figures."""

import re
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
    "▲": r"\rlap{$^{\uparrow}$}",  # It takes no room, so the digits of a column stay in line.
    "▼": r"\rlap{$^{\downarrow}$}",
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
    words = escape(caption).replace(r"\rlap", "")
    head = [rf"\caption{{{words}}}", rf"\label{{{kind[:3]}:{key}}}"]
    inside = [*head, r"\small", body] if kind == "table" else [body, *head]
    name = kind + "*" * wide
    return "\n".join([rf"\begin{{{name}}}", r"\centering", *inside, rf"\end{{{name}}}", ""])


def figure(file: str, caption: str, label: str, wide: bool, tall: bool = False) -> str:
    """A `figure` that includes `file` at its own size, or shrunk if it is too `tall` for a page."""
    size = r"[width=\linewidth,height=0.8\textheight,keepaspectratio]" if tall else ""
    return _float("figure", wide, caption, label, rf"\includegraphics{size}{{{file}}}")


def _column(name: str, cells: pd.Series, of_scores: bool) -> tuple[str, list[str]]:
    """A column's alignment, and its header and cells. The highest of its scores are bold."""
    numbers = pd.to_numeric(cells.str.rstrip("▲▼").str.replace(",", ""), errors="coerce")
    side = "r" if of_scores or numbers.notna().any() else "l"
    best = (numbers == numbers.max()) & (of_scores and numbers.nunique() > 1)
    printed = cells.map(escape).astype(str)
    header = r"\\".join(map(escape, name.split("\n")))
    return side, [
        rf"\shortstack[{side}]{{{header}}}",
        *printed.mask(best, r"\textbf{" + printed + "}"),
    ]


def booktabs(table: pd.DataFrame, caption: str, label: str = "table") -> str:
    """One `table` float, labelled "tab:" and `label`. See `layout.one_float` for what it shows."""
    cells, labels, notes = layout.one_float(table)
    columns = [_column(str(name), cells[name], at >= labels) for at, name in enumerate(cells)]
    sides, texts = zip(*columns or [("l", [""])], strict=True)
    head, *rows = (" & ".join(line) + r" \\" for line in zip(*texts, strict=True))
    lines = [rf"\begin{{tabular}}{{{''.join(sides)}}}", r"\toprule", head, r"\midrule", *rows]
    body = "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])
    notes += ["The highest values are in bold."] * (r"\textbf" in body)
    wide = bool(layout.widths(cells).sum() > layout.COLUMN_WIDTH)
    return _float("table", wide, " ".join([caption, *notes]), label, body)
