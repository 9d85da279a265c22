// Lets Plotly take over each chart's marks once it is near the screen, so that they tell their
// figures when pointed at. The server has drawn the chart already, and its words and links stay.
// Those are plain links, so taps, swipes and clicks of any kind are left to the browser.

import { element } from "./api.js";

// The toolbar is off: one of its buttons sends the chart to Plotly's cloud.
const CONFIG = { displayModeBar: false, displaylogo: false, showSendToCloud: false, showTips: false };
let loading;

// Plotly is large, so it waits until the page and its fonts have had the line to themselves.
async function loadPlotly() {
  if (document.readyState !== "complete") await new Promise((done) => addEventListener("load", done));
  await document.fonts.ready;
  const { plotly: src } = document.querySelector("script[data-plotly]").dataset;
  return new Promise((done) => {
    const outcomes = { onload: () => done(true), onerror: () => done(false) };
    document.head.append(element("script", { src, fetchPriority: "low", ...outcomes }));
  });
}

async function takeOver(box) {
  const isLoaded = await (loading ??= loadPlotly());
  if (!isLoaded) return;
  const { data, layout } = JSON.parse(box.dataset.figure);
  const plot = element("div", { className: "plot", ariaHidden: "true" });
  box.prepend(plot);
  await Plotly.newPlot(plot, data, { ...layout, width: box.clientWidth }, CONFIG);
  box.classList.add("taken-over");

  new ResizeObserver(() => {
    // A layout for another width is hidden, and has none.
    const width = box.clientWidth;
    if (width && width !== plot.layout.width) Plotly.relayout(plot, { width });
  }).observe(box);
  box.addEventListener("mousemove", ({ clientX, clientY }) => {
    const { left, top } = box.getBoundingClientRect();
    Plotly.Fx.hover(plot, { xpx: clientX - left - layout.margin.l, ypx: clientY - top - layout.margin.t });
  });
  box.addEventListener("mouseleave", () => Plotly.Fx.unhover(plot));
}

const sight = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      sight.unobserve(target);
      takeOver(target);
    }
  },
  { rootMargin: "300px" },
);
for (const box of document.querySelectorAll("[data-figure]")) sight.observe(box);
