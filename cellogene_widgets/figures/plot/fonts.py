"""Fonts for the characters that matplotlib's own font lacks, such as those of Japanese names."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text


def add_fonts(artist: Artist) -> str:
    """Let each text fall back on installed fonts, and return the characters that none has."""
    missing: set[str] = set()
    for text in artist.findobj(Text):
        if not text.get_text().isascii():
            usual = font_manager.findfont(text.get_fontproperties())
            families, lacking = _fallbacks(_lacking(usual, text.get_text()))
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))
            missing.update(lacking)
    return "".join(sorted(missing))


def _lacking(path: str, characters: str) -> str:
    font = font_manager.get_font(path)
    lacking = {each for each in characters if not font.get_char_index(ord(each))}
    return "".join(sorted(filter(str.isprintable, lacking)))


@cache
def _fallbacks(characters: str) -> tuple[list[str], str]:
    """Return the families that have some characters, and the characters that are left."""
    families: list[str] = []
    while characters and _installed():
        best = min(_installed(), key=lambda path: len(_lacking(path, characters)))
        if (left := _lacking(best, characters)) == characters:
            break
        families.append(_register(best))
        characters = left
    return families, characters


@cache
def _register(path: str) -> str:
    """Return a font's family. matplotlib's own list may be older than the font."""
    font_manager.fontManager.addfont(path)
    return FT2Font(path).family_name


@cache
def _installed() -> list[str]:
    """List a file of each family of outline fonts: regular before bold, and sans serif first."""
    found = []
    for path in font_manager.findSystemFonts():
        with suppress(OSError, RuntimeError):  # a file that FreeType cannot read
            font = FT2Font(path)
            if font.scalable and not font.num_fixed_sizes:
                order = "Sans" not in font.family_name, font.style_name not in ("Regular", "Book")
                found.append((order, font.family_name, path))
    paths: dict[str, str] = {}
    for _, family, path in sorted(found):
        paths.setdefault(family, path)
    return list(paths.values())
