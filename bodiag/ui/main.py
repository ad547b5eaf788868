"""The script that Streamlit runs: the frame around every page."""

from pathlib import Path

import streamlit as st

from bodiag.errors import InputError
from bodiag.report import STYLE
from bodiag.ui import show
from bodiag.ui.launch import APP

PAGES = {
    "diagnose": "Diagnose",
    "parameters": "Parameters",
    "budgets": "Budgets",
    "objectives": "Objectives",
    "warmup": "Warm-up",
    "choices": "Choices",
    "transforms": "Transforms",
    "inside": "Look inside",
    "swarm": "Swarms",
    "compare": "Compare",
    "check": "Check",
    "lessons": "Lessons",
}
ASSETS = Path(__file__).parent / "assets"

st.set_page_config(page_title="bodiag", page_icon=ASSETS / "icon.svg", layout="wide", initial_sidebar_state=270)
st.logo(ASSETS / "logo.svg", size="large")
st.html(f"<style>{STYLE} .stMainBlockContainer {{ padding: 4.25rem min(3rem, 4vw) 3rem; max-width: 96rem }}</style>")
pages = [
    st.Page(APP / "pages" / f"{name}.py", title=title, url_path=name, default=name == "diagnose")
    for name, title in PAGES.items()
]
try:
    st.navigation(pages, position="top").run()
except InputError as error:
    show.note(str(error), "bad")
