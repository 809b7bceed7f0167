// @ts-check
// Redraws the charts of the enclosing Days block for the day that the reader chooses.
(async () => {
  /** @typedef {{Percent: string, Label: string, Minor: boolean, Zero: boolean}} Tick */
  /** @typedef {(number | null)[]} Differences */
  /** @typedef {{Low: number, High: number, Ticks: Tick[], Power: number, Series: Differences[]}} Panel */
  /** @typedef {{Date: string, Caption: string, Seconds: Differences, Clock: Differences, Ticks: Tick[], Panels: Panel[]}} Day */

  const root = /** @type {HTMLElement} */ (document.currentScript?.parentElement);
  const input = /** @type {HTMLInputElement} */ (root.querySelector("input"));
  const caption = /** @type {HTMLElement} */ (root.querySelector(".caption"));
  const readout = /** @type {HTMLElement} */ (root.querySelector(".readout"));
  const charts = [...root.querySelectorAll(".chart")];
  const canvas = 2000;

  const base64 = (root.dataset.days ?? "").replaceAll("-", "+").replaceAll("_", "/");
  const zipped = new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))]);
  const text = await new Response(zipped.stream().pipeThrough(new DecompressionStream("gzip"))).text();
  /** @type {Day[]} */
  const days = text.trim().split("\n").map((line) => JSON.parse(line));
  let shown = 0;

  /** @type {(differences: Differences, power?: number) => number[]} */
  const unpack = (differences, power = 0) => {
    let sum = 0;
    return differences.map((step) => (step === null ? NaN : (sum += step) * 10 ** power));
  };

  /** @type {(name: string, attributes: Record<string, string>, content?: string) => Element} */
  const element = (name, attributes, content = "") => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", name);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
    made.textContent = content;
    return made;
  };

  /** @type {(day: Day, panel: Panel) => Element[]} */
  const grid = (day, panel) => [
    ...panel.Ticks.flatMap((t) => [
      element("line", { x2: "100%", y1: t.Percent, y2: t.Percent, class: t.Zero ? "zero" : "" }),
      element("text", { x: "-6", y: t.Percent, dy: "4", "text-anchor": "end" }, t.Label),
    ]),
    ...day.Ticks.flatMap((t) => [
      element("line", { x1: t.Percent, x2: t.Percent, y2: "100%" }),
      element("text", { x: t.Percent, y: "100%", dy: "17", class: t.Minor ? "minor" : "" }, t.Label),
    ]),
  ];

  /**
   * A series with a value for each edge is a line, and one with a value between edges is steps.
   * @type {(seconds: number[], panel: Panel, values: number[]) => string}
   */
  const path = (seconds, panel, values) => {
    const xs = seconds.map((s) => (canvas * s) / seconds[seconds.length - 1]);
    return values
      .map((value, i) => {
        if (Number.isNaN(value)) return "";
        const y = (canvas * (panel.High - value)) / (panel.High - panel.Low);
        const pen = i > 0 && !Number.isNaN(values[i - 1]) ? "L" : "M";
        return `${pen}${xs[i]} ${y}H${values.length < xs.length ? xs[i + 1] : xs[i]}`;
      })
      .join("");
  };

  /**
   * Lays values on the edges of the stack below and above 0, and moves those on.
   * @type {(seconds: number[], panel: Panel, values: number[], edges: number[][]) => string}
   */
  const layer = (seconds, panel, values, edges) => {
    const xs = seconds.map((s) => (canvas * s) / seconds[seconds.length - 1]);
    /** @type {(value: number) => number} */
    const y = (value) => (canvas * (panel.High - value)) / (panel.High - panel.Low);
    return values
      .map((value, i) => {
        if (!value) return "";
        const edge = edges[value < 0 ? 0 : 1];
        const from = edge[i] ?? 0;
        edge[i] = from + value;
        return `M${xs[i]} ${y(from)}H${xs[i + 1]}V${y(edge[i])}H${xs[i]}z`;
      })
      .join("");
  };

  /** @type {(index: number) => void} */
  const show = (index) => {
    shown = Math.min(Math.max(index, 0), days.length - 1);
    const day = days[shown];
    caption.textContent = day.Caption;
    readout.textContent = "Point at a chart to read its values.";
    day.Panels.forEach((panel, p) => {
      charts[p].querySelector(".grid")?.replaceChildren(...grid(day, panel));
      /** @type {number[][]} */
      const edges = [[], []];
      [...charts[p].querySelectorAll(".plot path")].reverse().forEach((shape, s) => {
        const draw = shape.classList.contains("stack") ? layer : path;
        shape.setAttribute("d", draw(unpack(day.Seconds), panel, unpack(panel.Series[s], panel.Power), edges));
      });
    });
  };

  /** @type {(date: string) => void} */
  const showDate = (date) => {
    const index = days.findIndex((day) => day.Date >= date);
    show(index < 0 ? days.length : index);
    if (days[shown].Date !== date) caption.prepend(`There is nothing for ${date}. `);
  };

  /** @type {(share: number) => void} */
  const read = (share) => {
    const day = days[shown];
    const seconds = unpack(day.Seconds);
    const cell = seconds.findIndex((s) => s > share * seconds[seconds.length - 1]) - 1;
    if (cell < 0) return;
    const figures = day.Panels.flatMap((panel, p) =>
      panel.Series.map((series, s) => {
        const value = unpack(series, panel.Power)[series.length < seconds.length ? cell : cell + 1];
        const name = charts[p].querySelectorAll(".legend li")[s] ?? charts[p].querySelector("figcaption")?.firstChild;
        const unit = charts[p].querySelector("figcaption span")?.textContent ?? "";
        const digits = Math.min(Math.max(-panel.Power, 0), 20);
        return `${name?.textContent?.trim()} ${Number.isNaN(value) ? "–" : value.toFixed(digits)} ${unit}`;
      }),
    );
    readout.textContent = [new Date(1000 * unpack(day.Clock)[cell]).toISOString().slice(11, 16), ...figures].join(" · ");
  };

  for (const plot of root.querySelectorAll(".plot")) {
    plot.addEventListener("mousemove", (event) => {
      const box = /** @type {Element} */ (plot.firstElementChild).getBoundingClientRect();
      read((/** @type {MouseEvent} */ (event).clientX - box.left) / box.width);
    });
  }
  for (const button of root.querySelectorAll("button")) {
    button.hidden = false;
    button.onclick = () => {
      if (button.dataset.date) showDate(button.dataset.date);
      else show(shown + Number(button.dataset.move));
      input.value = days[shown].Date;
    };
  }
  input.readOnly = false;
  input.onchange = () => input.value && showDate(input.value);
  showDate(input.value);
})();
