"""Small sketches of the lessons' terms, as addresses of SVG images. They show an idea, and no data."""

from base64 import b64encode

from bodiag.plots.theme import MODEL, NEUTRAL, PALETTE, TARGET

_OTHER = PALETTE[0]


def _image(*parts: str) -> str:
    frame = 'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 150 90" font-family="sans-serif" font-size="11"'
    return "data:image/svg+xml;base64," + b64encode(f"<svg {frame}>{''.join(parts)}</svg>".encode()).decode()


def _line(path: str, colour: str, dashed: bool = False) -> str:
    return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{4 * dashed}"/>'


def _dots(colour: str, *points: tuple[int, int], size: int = 3) -> str:
    return "".join(f'<circle cx="{x}" cy="{y}" r="{size}" fill="{colour}"/>' for x, y in points)


def _words(words: str, x: int, y: int, colour: str) -> str:
    return f'<text x="{x}" y="{y}" fill="{colour}" text-anchor="middle">{words}</text>'


_TRIALS = (12, 22), (48, 54), (138, 30)
PICTURES = {
    "TPE": _image(
        _line("M4 72C30 72 30 18 46 18S62 72 92 72", MODEL),
        _line("M30 72C70 72 75 40 104 40S130 66 146 68", _OTHER),
        _dots(MODEL, (38, 82), (46, 82), (55, 82)),
        _dots(_OTHER, (76, 82), (95, 82), (106, 82), (118, 82), (136, 82)),
        _words("good", 46, 12, MODEL),
        _words("bad", 104, 33, _OTHER),
    ),
    "SMAC": _image(
        _line("M4 22H32V52H70V62H108V32H146", MODEL),
        _line("M4 26H22V56H58V44H122V28H146", NEUTRAL, dashed=True),
        _dots(_OTHER, *_TRIALS),
        _words("two trees' predictions", 75, 84, NEUTRAL),
    ),
    "Surrogate": _image(
        f'<path d="M12 22Q36 26 48 54Q90 10 138 30Q96 104 48 54Q20 52 12 22" fill="{MODEL}" opacity="0.2"/>',
        _line("M12 22Q28 42 48 54Q94 60 138 30", MODEL),
        _dots(_OTHER, *_TRIALS),
        _words("unsure between trials", 80, 86, NEUTRAL),
    ),
    "Incumbent": _image(
        _dots(MODEL, (12, 22), (34, 40), (56, 16), (104, 34), (132, 46)),
        _line("M4 62H146", TARGET, dashed=True),
        _dots(TARGET, (80, 62), size=5),
        _words("the loss to beat", 80, 82, TARGET),
    ),
    "PSO": _image(
        _line("M18 72L44 28M18 72L120 52", NEUTRAL, dashed=True),
        _line("M18 72L78 42l-10 -1m10 1l-6 8", MODEL),
        _dots(MODEL, (18, 72), size=5),
        _dots(_OTHER, (44, 28), size=4),
        _dots(TARGET, (120, 52), size=5),
        _words("its own best", 44, 17, _OTHER),
        _words("swarm's best", 112, 73, TARGET),
    ),
}
