"""A hundred visitors arrive over a minute, on loopback. They are light clients, so this measures the server alone.

Each follows the link with the token, opens a lesson and waits for its first chart. Then it starts a run with a seed
that nobody else has, and keeps its tab open until all are done. Its page must show the best value that is computed
here for that seed, and its menu of runs must hold nobody else's.
"""

import asyncio
import os
from http.cookiejar import CookieJar
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

import bodiag
from benchmarks.browser import QUIET
from benchmarks.row import Row
from bodiag import text
from bodiag.experiments.lessons import registry
from tests import browsing

VISITORS, SECONDS = 100, 60
PATIENCE = 300  # seconds, after which the measurement fails


class Visit(NamedTuple):
    opening: float
    running: float
    right: bool


def _cookies(url: str) -> str:
    jar = CookieJar()
    build_opener(ProxyHandler({}), HTTPCookieProcessor(jar)).open(f"{url}/?token={browsing.TOKEN}").close()
    return "; ".join(f"{cookie.name}={cookie.value}" for cookie in jar)


async def _open(socket: ClientConnection, page: str, **settings: str) -> tuple[float, list[Any]]:
    """When the page's first chart arrived, and all its elements."""
    request = BackMsg()
    request.rerun_script.page_name, request.rerun_script.query_string = page, urlencode(settings)
    await socket.send(request.SerializeToString())
    charted, elements = float("inf"), []
    while not (message := ForwardMsg.FromString(await socket.recv(decode=False))).HasField("script_finished"):
        elements.append(message.delta.new_element)
        if elements[-1].HasField("plotly_chart"):
            charted = min(charted, perf_counter())
    return charted, elements


async def _visit(url: str, number: int, delay: float, best: str, together: asyncio.Barrier) -> Visit:
    await asyncio.sleep(delay)
    arrived, cookies = perf_counter(), await asyncio.to_thread(_cookies, url)
    stream = f"ws{url.removeprefix('http')}/_stcore/stream"
    async with connect(
        stream, additional_headers={"Cookie": cookies}, proxy=None, max_size=None, open_timeout=None, ping_interval=None
    ) as socket:
        charted, lesson = await _open(socket, "lessons", lesson=registry.LESSONS[number % len(registry.LESSONS)])
        asked = perf_counter()
        judged, page = await _open(socket, "", run=f"digits tpe seed={number}")
        await together.wait()
    own = [name for each in page for name in each.selectbox.options if not name.startswith("Sample")]
    right = own == [f"tpe on digits, seed {number}"] and any(best in each.html.body for each in page)
    return Visit(charted - arrived, judged - asked, right and not any(e.HasField("exception") for e in lesson + page))


async def _hold(url: str, bests: list[str], server: psutil.Process) -> tuple[list[Visit], int]:
    together, peak = asyncio.Barrier(len(bests)), 0
    visits = asyncio.gather(*(_visit(url, i, i * SECONDS / VISITORS, best, together) for i, best in enumerate(bests)))
    async with asyncio.timeout(PATIENCE):
        while not (await asyncio.wait([visits], timeout=0.5))[0]:
            peak = max(peak, server.memory_info().rss)
    return visits.result(), peak


def _best(seed: int) -> str:
    run = bodiag.optimize("digits", "tpe", seed=seed)
    return f"{text.number(np.nanmin(run.losses))} at trial {np.nanargmin(run.losses)}"


def measure(tables: Path | None, quick: bool) -> list[Row]:
    bests = [_best(seed) for seed in range(10 if quick else VISITORS)]
    with browsing.classroom(**QUIET) as server:
        process = psutil.Process(server.pid)
        visits, peak = asyncio.run(_hold(server.url, bests, process))
        cpu = sum(process.cpu_times()[:2])
    who, right = f"Classroom of {len(visits)}", sum(visit.right for visit in visits)
    opening, running = np.percentile([visit[:2] for visit in visits], 95, axis=0).tolist()
    load = f"{cpu:.0f} s; {os.getloadavg()[0]:.1f}"
    return [
        Row(
            f"{who}: pages with no error and their own results",
            f"{right}",
            "",
            "",
            f"{len(visits)}",
            right == len(visits),
        ),
        Row(f"{who}: wait for the first chart, 95th percentile", f"{opening:.2g} s", "", "", "5 s", opening < 5),
        Row(f"{who}: wait for a new run's diagnosis, 95th percentile", f"{running:.2g} s", "", "", "", True),
        Row(f"{who}: the server's peak memory", f"{peak / 2**20:,.0f} MB", "", "", "1 GB", peak < 10**9),
        Row(f"{who}: the server's CPU time, and the machine's load average", load, "", "", "", True),
    ]
