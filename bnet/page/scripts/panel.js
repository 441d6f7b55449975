// The panel beside the network: the findings, the choices, what changed, what to check next, and
// the details of one node.

const MOST_CHANGES = 5;
const MOST_RANKED = 8;

class Panel {
  constructor(app) {
    this.app = app;
    this.targets = NODES.filter((node) => node.kind === "chance");
    this.targets.sort((a, b) => a.title.localeCompare(b.title, "en", { numeric: true }));
    const options = this.targets.map((node) => element("option", node.title));
    fill(byId("target"), element("option"), options);
    byId("next").hidden = this.targets.length === 0;
    byId("target").addEventListener("change", () => this.#rank(app.answer));
    byId("handle").addEventListener("click", () => this.setOpen(!this.isOpen));
  }

  /** On a phone the panel is a sheet that opens from the bottom. */
  get isOpen() {
    return byId("handle").getAttribute("aria-expanded") === "true";
  }

  setOpen(isOpen) {
    byId("handle").setAttribute("aria-expanded", isOpen);
  }

  show(answer, before, selected) {
    const hadFocus = byId("sections").contains(document.activeElement);
    const hasUtility = UTILITIES.length > 0 && Boolean(answer.beliefs);
    const worth = hasUtility ? ` · ${words.choices} ${utilityText(answer.utility)}` : "";
    setText(byId("handle"), words.handle(answer.findings.size) + worth);
    setText(byId("target").options[0], words.chooseTarget);
    fill(byId("findings"), this.#findings(answer));
    fill(byId("choices"), hasUtility ? this.#choices(answer) : []);
    fill(byId("changes"), this.#changes(answer, before));
    fill(byId("details"), selected ? this.#details(selected, answer) : []);
    this.#rank(answer);
    // The button that had the focus may be gone, and the keyboard should stay in the panel.
    if (hadFocus && document.activeElement === document.body) byId("sections").focus();
  }

  #findings({ findings, posterior, conflict }) {
    const chips = [...findings].map(([node, finding]) => {
      const clear = button("clear", () => this.app.clear(node), "×");
      setLabel(clear, words.clear(node.title));
      const chip = element("li.chip", this.#link(node, findingText(node, finding)), clear);
      chip.dataset.mode = finding.mode;
      chip.classList.toggle("conflict", Boolean(conflict?.has(node)));
      return chip;
    });
    const observed = [...findings.keys()].filter((node) => !isSet(findings, node));
    const chance = Math.exp(posterior?.logTotal);
    const hasChance = chance > 0 && observed.length && observed.every((n) => n.kind !== "gaussian");
    const isDoubtful = EDGES.some(({ parent, child, isUndecided }) => {
      return isUndecided && isSet(findings, parent) !== isSet(findings, child);
    });
    return [
      element("h2", words.findings),
      chips.length ? element("ul.chips", chips) : element("p.note", words.noFindings),
      hasChance && element("p.note", words.chanceOfFindings(shareText(roundedToCertain(chance)))),
      isDoubtful && element("p.warning", words.undecided),
    ];
  }

  /** Where no option is as good as the policy, the best choice depends on what is learned first. */
  #choices({ findings, options, utility }) {
    const cells = (label, worth, isBest) => [
      element("span.label", label),
      isBest && element("span.best", words.best),
      element("span.value", worth === null ? "–" : utilityText(worth)),
    ];
    const tables = DECISIONS.flatMap((decision) => {
      const worths = options.get(decision);
      const best = largest([utility, ...worths.filter((worth) => worth !== null)]);
      const isBest = (worth) => worth !== null && utilityText(worth) === utilityText(best);
      const rows = worths.map((worth, option) => {
        const choose = () => this.app.toggleState(decision, option, false);
        const row = button("option", choose, cells(decision.labels[option], worth, isBest(worth)));
        row.value = worth ?? "";
        row.setAttribute("aria-pressed", findings.get(decision)?.states[0] === option);
        return row;
      });
      if (!worths.some(isBest)) {
        const showPolicy = () => this.app.select(decision);
        rows.push(button("option", showPolicy, cells(words.waitAndSee, utility, true)));
      }
      return [element("h3", decision.title), ...rows];
    });
    const total = element("output", utilityText(utility));
    return [element("h2", words.choices, total), ...tables, element("p.note", words.choicesNote)];
  }

  #changes(answer, before) {
    const isSteered = (node) => answer.findings.has(node) || before.findings.has(node);
    const rows = UNCERTAIN_NODES.filter((node) => !isSteered(node))
      .map((node) => ({ node, moved: shift(node, answer, before) }))
      .filter(({ moved }) => moved >= 0.0005)
      .sort((a, b) => b.moved - a.moved)
      .slice(0, MOST_CHANGES)
      .map(({ node }) => this.#change(node, answer, before));
    return rows.length ? [element("h2", words.changes), ...rows] : [];
  }

  /** A histogram's mean and sd, or else the state that has risen most. */
  #change(node, answer, before) {
    const moments = [momentsOf(before, node), momentsOf(answer, node)];
    if (moments.every(Boolean)) return this.#entry(node, "", moments.map(momentsText).join(" → "));
    const now = answer.beliefs.get(node);
    const earlier = before.beliefs.get(node);
    const rises = now.map((p, state) => p - earlier[state]);
    const state = rises.indexOf(largest(rises));
    const text = `${probabilityText(earlier, state)} → ${probabilityText(now, state)}`;
    return this.#entry(node, node.labels[state], text, new Bar(now[state], earlier[state]));
  }

  /** It takes a run for each state of the target, so it gives way to any newer click. */
  async #rank(answer) {
    const target = this.targets[byId("target").selectedIndex - 1];
    const ranking = target && answer.beliefs ? rankObservations(target, answer) : null;
    this.ranking = ranking;
    byId("ranking").setAttribute("aria-busy", Boolean(ranking));
    if (!ranking) return fill(byId("ranking"));
    let progress;
    do {
      await new Promise((resume) => setTimeout(resume));
      if (this.ranking !== ranking) return;
      progress = ranking.next();
    } while (!progress.done);
    const useful = progress.value.filter(({ share }, place) => place === 0 || share >= RARE);
    const rows = useful.slice(0, MOST_RANKED).map(({ node, share }) => {
      const row = this.#entry(node, "", shareText(roundedToCertain(share)), new Bar(share));
      row.value = share;
      return row;
    });
    const note = element("p.note", rows.length ? words.rankingNote : words.nothingToLearn);
    const caveat = answer.refined.size > 0 && element("p.note", words.rankedByIntervals);
    fill(byId("ranking"), rows, note, caveat);
    byId("ranking").setAttribute("aria-busy", false);
  }

  #details(node, answer) {
    const close = button("clear", () => this.app.select(null), "×");
    setLabel(close, words.close);
    const facts = [node.name !== node.title && node.name, node.isHidden && words.hidden];
    const relatives = (heading, nodes) =>
      nodes.length &&
      element(
        "p.relatives",
        element("span", heading),
        nodes.map((n) => this.#link(n)),
      );
    return [
      element("h2", element("span", node.title), close),
      facts.some(Boolean) && element("p.note", facts.filter(Boolean).join(" · ")),
      node.description && element("p.description", node.description),
      relatives(words.parents, node.parents),
      relatives(words.children, node.children),
      tableOf(node, answer),
    ];
  }

  #link(node, text = node.title) {
    return button("link", () => this.app.goTo(node), text);
  }

  #entry(node, state, text, bar) {
    const label = element("span.label", node.title, state && element("span.state", state));
    return button(
      "entry",
      () => this.app.goTo(node),
      label,
      element("span.value", text),
      bar?.element,
    );
  }
}

/** A sum of many products can miss 1 by its rounding alone. */
function roundedToCertain(share) {
  return share > 1 - 1e-12 ? 1 : share;
}
