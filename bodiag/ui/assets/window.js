// Runs in the visitor's browser, once for each tab.
export default function ({ data, setStateValue }) {
  if (!window.bodiag) {
    window.bodiag = { acted: false };
    // Streamlit adds an entry to the history whenever the address changes. Keep one for each thing that the visitor
    // does, so that Back passes over what the page did by itself: filling in its settings, or playing.
    for (const event of ["pointerdown", "click", "keydown", "input", "drop"]) {
      window.addEventListener(event, () => (window.bodiag.acted = true), true);
    }
    window.addEventListener("popstate", () => (window.bodiag.acted = false));
    const push = history.pushState.bind(history);
    history.pushState = (...entry) => {
      window.bodiag.acted ? push(...entry) : history.replaceState(...entry);
      window.bodiag.acted = false;
    };
  }
  const narrow = window.matchMedia("(max-width: 640px)");
  const report = () => narrow.matches !== data.narrow && setStateValue("narrow", narrow.matches);
  report();
  narrow.addEventListener("change", report);
  return () => narrow.removeEventListener("change", report);
}
