// One card for each node. The diagram and the list are the same cards, arranged by the styles.

const MOST_IN_SIGHT = 12; // a card with more states scrolls

class Card {
  constructor(node, app) {
    this.node = node;
    this.tag = element("span.tag");
    this.summary = element("span.summary");
    const lines = node.box.lines.map((line) => element("span.line", line));
    const name = element("span.name", lines);
    this.heading = button("title", () => app.inspect(node), name, this.tag, this.summary);
    this.heading.title = [node.title, node.description].filter(Boolean).join("\n");
    const States = node.hasColumns ? StateColumns : StateRows;
    const Body = { gaussian: Histogram, utility: UtilityRow }[node.kind] ?? States;
    this.body = new Body(node, app);
    this.field = takesNumbers(node) ? numberField(node, app) : null;
    this.element = element(`div.card.${node.kind}`, this.heading, this.body.element, this.field);
    this.element.classList.toggle("latent", node.isHidden);
    this.element.setAttribute("role", "group");
    this.element.setAttribute("aria-label", node.title);
    for (const key of ["x", "y", "width", "height"]) {
      this.element.style.setProperty(`--${key}`, `${node.box[key]}px`);
    }
    this.element.style.setProperty("--lines", lines.length);
    const longestWord = largest(node.title.split(" ").map((word) => textWidth(word, "bold 10px")));
    this.element.style.setProperty("--fitting", `${(10 * (node.box.width - 20)) / longestWord}px`);
  }

  /** `answer` has no beliefs if the findings are impossible. `before` always has. */
  show(answer, before) {
    const finding = answer.findings.get(this.node);
    update(this.element.dataset, "mode", finding?.mode ?? "");
    this.element.classList.toggle("conflict", Boolean(answer.conflict?.has(this.node)));
    this.element.classList.toggle("moved", !finding && shift(this.node, answer, before) >= 0.05);
    setText(this.tag, tagText(this.node, finding));
    const summary = this.body.show(answer, before, finding);
    setText(this.summary, finding ? valueText(this.node, finding) : summary);
    if (this.field) {
      setLabel(this.field, words.typeNumber);
      this.field.value = finding?.number ?? "";
    }
  }
}

/** As "map", "list" or "picture". Their rows differ in height, yet each card keeps its place. */
function arrangeCards(view) {
  const scrolled = [...document.querySelectorAll(".body")].filter((body) => body.scrollTop);
  const shares = scrolled.map((body) => body.scrollTop / body.scrollHeight);
  document.body.dataset.view = view;
  scrolled.forEach((body, i) => (body.scrollTop = shares[i] * body.scrollHeight));
}

/** How much of a node's probability has moved, from 0 to 1. */
function shift(node, answer, before) {
  if (!answer.beliefs) return 0;
  const earlier = before.beliefs.get(node);
  return sum(answer.beliefs.get(node).map((p, state) => Math.abs(p - earlier[state]))) / 2;
}

function numberField(node, app) {
  const field = element("input.number");
  field.autocomplete = "off";
  field.enterKeyHint = "done";
  field.addEventListener("change", () => app.enterNumber(node, field.value));
  return field;
}

/** A label, a bar, a number and its change. */
class Row {
  constructor(container, label) {
    this.label = element("span.label", label);
    this.bar = new Bar();
    this.value = element("span.value");
    this.change = element("span.change");
    this.element = container;
    fill(container, this.label, this.bar.element, this.value, this.change);
  }

  show(value, change, isRise) {
    setText(this.value, value);
    this.value.classList.toggle("long", value.length > 6);
    setText(this.change, change);
    this.change.classList.toggle("rise", isRise);
  }
}

// Each kind of body has a `show` that returns a few words for when the card is too small to read.

class StateRows {
  constructor(node, app) {
    this.node = node;
    this.rows = node.labels.map((label, state) => {
      const onClick = (event) => app.toggleState(node, state, event.shiftKey);
      const row = new Row(button("row", onClick), label);
      row.element.title = label;
      return row;
    });
    this.element = element(
      "div.body",
      this.rows.map((row) => row.element),
    );
  }

  show(answer, before, finding) {
    const belief = answer.beliefs?.get(this.node);
    const isKnown = finding?.states.length === 1;
    const earlier = isKnown ? belief : before.beliefs.get(this.node);
    const fullBar = belief && this.node.hasColumns ? largest([...belief, ...earlier]) : 1;
    for (const [state, row] of this.rows.entries()) {
      update(row.element, "ariaPressed", String(finding?.states.includes(state) ?? false));
      row.element.value = belief?.[state] ?? "";
      if (belief) {
        const change = changeText(earlier[state], belief[state]);
        row.show(probabilityText(belief, state), change, belief[state] > earlier[state]);
        row.bar.show(belief[state] / fullBar, earlier[state] / fullBar);
      } else {
        row.show("–", "", false);
        row.bar.show(0);
      }
    }
    if (!belief) return "";
    const likeliest = belief.indexOf(largest(belief));
    if (likeliest !== this.likeliest) this.scrollTo(likeliest);
    this.likeliest = likeliest;
    return `${probabilityText(belief, likeliest)} · ${this.node.labels[likeliest]}`;
  }

  /** Bring a state into sight. One that is already there, as after a click, stays still. */
  scrollTo(state) {
    if (this.rows.length <= MOST_IN_SIGHT || this.node.hasColumns) return;
    const box = this.element;
    const top = this.rows[state].element.offsetTop;
    const isInSight = top >= box.scrollTop && top < box.scrollTop + box.clientHeight;
    if (!isInSight) box.scrollTop = top - box.clientHeight / 2;
  }
}

/** The same rows stood on end. The caption reads out the one that is pointed at. */
class StateColumns {
  constructor(node, app) {
    this.node = node;
    this.states = new StateRows(node, app);
    this.states.element.className = "columns";
    this.caption = element("span.moments");
    const [first, last] = [0, -1].map((end) => element("span.end", node.labels.at(end)));
    const axis = element("div.axis", first, this.caption, last);
    this.element = element("div.body", this.states.element, axis);
    for (const row of this.states.rows) {
      const readOut = () =>
        setText(this.caption, `${row.label.textContent}: ${row.value.textContent}`);
      const restore = () => setText(this.caption, this.summary);
      for (const type of ["pointerenter", "focus"]) row.element.addEventListener(type, readOut);
      for (const type of ["pointerleave", "blur"]) row.element.addEventListener(type, restore);
    }
  }

  show(answer, before, finding) {
    const moments = answer.beliefs && momentsOf(answer, this.node);
    this.summary = this.states.show(answer, before, finding);
    if (finding) this.summary = valueText(this.node, finding);
    else if (moments) this.summary = momentsText(moments);
    setText(this.caption, this.summary);
    return this.summary;
  }
}

class UtilityRow {
  constructor(node) {
    this.node = node;
    this.row = new Row(element("div.row"), "");
    this.element = element("div.body", this.row.element);
  }

  show(answer, before) {
    const utility = expectedUtility(answer.posterior ?? before.posterior, this.node);
    const gain = utility - expectedUtility(before.posterior, this.node);
    const size = utilityText(Math.abs(gain));
    const text = answer.posterior ? utilityText(utility) : "–";
    setText(this.row.label, words.expected);
    this.row.show(text, size === "0" ? "" : (gain > 0 ? "▲" : "▼") + size, gain > 0);
    return text;
  }
}

class Histogram {
  constructor(node) {
    this.node = node;
    this.columns = Array.from({ length: COLUMNS }, () => element("span.filled"));
    this.moments = element("span.moments");
    this.ends = [element("span.end"), element("span.end")];
    const axis = element("div.axis", this.ends[0], this.moments, this.ends[1]);
    this.element = element("div.body", element("div.histogram", this.columns), axis);
  }

  /** The axis stretches where findings push the variable beyond its usual range. */
  show(answer, before, finding) {
    const { node } = this;
    const { posterior } = answer;
    const mixture = posterior && (answer.refined.get(node) ?? mixtureOf(posterior, node));
    const components = mixture?.components ?? [];
    const bounds = columnBounds(node, [...node.priorComponents, ...components]);
    let heights = [];
    let text = "–";
    if (finding) {
      const place = bounds.slice(1, -1).filter((bound) => bound <= finding.number).length;
      heights = this.columns.map((_, column) => Number(column === place));
      text = `= ${finding.number}`;
    } else if (posterior) {
      heights = columnMasses(node, mixture, bounds).slice(1, -1);
      text = momentsText(momentsOf(answer, node));
    }
    const highest = largest(heights);
    for (const [place, column] of this.columns.entries()) {
      column.style.height = `${100 * (heights[place] / highest || 0)}%`;
    }
    const spread = 3 * (bounds.at(-1) - bounds[0]);
    setText(this.ends[0], numberText(bounds[0], spread));
    setText(this.ends[1], numberText(bounds.at(-1), spread));
    setText(this.moments, text);
    return text;
  }
}
