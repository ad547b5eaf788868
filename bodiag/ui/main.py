"""The script that Streamlit runs: the frame around every page."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from bodiag.report import STYLE
from bodiag.ui import address, show
from bodiag.ui.launch import APP

PAGES = {
    "Your run": {
        "diagnose": "Diagnose",
        "parameters": "Parameters",
        "budgets": "Budgets",
        "objectives": "Objectives",
        "warmup": "Warm-up",
        "choices": "Choices",
    },
    "Optimisers": {"compare": "Compare", "check": "Check"},
    "Learning": {"lessons": "Lessons", "inside": "Look inside", "transforms": "Transforms", "swarm": "Swarms"},
}
ASSETS = Path(__file__).parent / "assets"

st.set_page_config(page_title="bodiag", page_icon=ASSETS / "icon.svg", layout="wide", initial_sidebar_state=290)
st.logo(ASSETS / "logo.svg", size="large")
st.html(f"<style>{STYLE} {(ASSETS / 'frame.css').read_text(encoding='utf-8')}</style>")
window = st.components.v2.component("window", js=(ASSETS / "window.js").read_text(encoding="utf-8"))
narrow = bool(st.session_state.get("window", {}).get("narrow"))
window(key="window", data={"narrow": narrow}, on_narrow_change=lambda: None)
st.session_state.narrow = narrow

menu = {
    group: [
        st.Page(APP / "pages" / f"{name}.py", title=title, url_path=name, default=name == "diagnose")
        for name, title in titles.items()
    ]
    for group, titles in PAGES.items()
}
page = st.navigation(menu, position="top")
address.enter(page.url_path or "diagnose")
with suppress(show.PageEnded), show.errors_here():
    page.run()
