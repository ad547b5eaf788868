"""The dashboard: `streamlit run app.py`, or simply `bodiag`."""

import streamlit as st
from starlette.middleware import Middleware

from bodiag.ui.guard import Guard
from bodiag.ui.launch import MAIN
from bodiag.ui.preload import preload

preload()
app = st.App(MAIN, middleware=[Middleware(Guard)])
