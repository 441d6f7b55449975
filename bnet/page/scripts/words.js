// All the page's own words, in English and Chinese, and how it writes numbers.

const ENGLISH = {
  code: "en",
  otherLanguage: "中文",
  untitled: "Bayesian network",
  variables: (count) => (count === 1 ? "1 variable" : `${count} variables`),
  search: "Find a variable",
  matches: (count) => (count ? `${count} found` : "None found"),
  map: "Diagram",
  list: "List",
  observe: "Observe",
  intervene: "Intervene",
  hints: {
    given: "Click a state that you know to be true. Click it again to clear it.",
    do: "Click a state to force it. Its effects change, but its causes do not.",
  },
  numberHints: {
    given: "Type a number that you know. Empty its field to clear it.",
    do: "Type a number to force it. Its effects change, but its causes do not.",
  },
  farHint:
    "Click a variable to open it, or zoom in. Yellow shows what your last step changed most.",
  undo: "Undo",
  reset: "Reset",
  close: "Close",
  clear: (name) => `Clear ${name}`,
  zoomIn: "Zoom in",
  zoomOut: "Zoom out",
  zoomFit: "Show the whole network",
  share: "Copy link",
  copied: "The link to this case is copied.",
  copyByHand: "Copy the address from the address bar: it holds your findings.",
  savePicture: "Save picture",
  tags: {
    given: "observed",
    do: "set",
    chosen: "chosen",
    decision: "decision",
    utility: "◆ utility",
  },
  hidden: "never measured",
  typeNumber: "Type a number",
  notNumber: (text) => `“${text}” is not a number. Write one like 12.5.`,
  unknownTerms: (terms) => `This network has no ${terms}, so that part of the link is left out.`,
  findings: "What you know",
  handle: (count) => ["Details", "Details · 1 finding"][count] ?? `Details · ${count} findings`,
  noFindings: "Nothing yet. The bars show how likely each state is in general.",
  or: " or ",
  comma: ", ",
  chanceOfFindings: (chance) => `Chance of seeing this: ${chance}`,
  undecided:
    "The data did not decide which way some arrows run, so the effect of this " +
    "intervention is in doubt.",
  impossible: "This cannot happen",
  conflict: (findings, count) =>
    `The network rules out ${findings}${count > 1 ? " together" : ""}. Undo, or clear a finding.`,
  tooEarly: "A decision comes first",
  awaited: (name) => `What you observed depends on ${name}. Choose one of its options, or undo.`,
  changes: "Biggest changes",
  choices: "Expected utility",
  choicesNote: "Each option is scored with the other open decisions made as well as possible.",
  best: "best",
  waitAndSee: "Wait and see",
  expected: "expected",
  next: "What to check next",
  toLearn: "To learn about",
  chooseTarget: "Choose a variable",
  rankingNote: "The share of the uncertainty that each would remove, on average.",
  rankedByIntervals:
    "This ranking knows only which interval each typed number is in, so it may suggest " +
    "something that those numbers already tell you.",
  nothingToLearn: "Nothing else would tell you more about it.",
  parents: "Depends on",
  children: "Affects",
  table: "Chances in each situation",
  worths: "Utility in each situation",
  enlarge: "Enlarge",
  moments: ["mean", "sd"],
  policy: "Best choice in each situation",
  moreRows: (count) => `and ${count} more rows`,
  help: "How to read this page",
  helpItems: [
    "A bar shows how likely a state is, given what you know. 2e-4 means 2 in 10,000, and " +
      "1−2e-4 means all but that.",
    "▲ and ▼ give the change from your last step, in percentage points, and the bar shows " +
      "the gain or loss in the same colour. ×3 means three times as likely.",
    "Columns show the chances of many intervals, from low to high, above the mean ± sd. Some " +
      "intervals are wider than others: point at one to read it.",
    "Click a name for its description and table. Shift-click states to say “one of these”.",
    "Drag to move the diagram. Scroll or pinch to zoom.",
    "A dashed arrow is cut by an intervention. A dotted one shows what is known at a decision. " +
      "A line with no head has an undecided direction.",
    "Keys: Tab and the arrows move, Enter chooses, / finds, + − 0 zoom, Ctrl+Z undoes.",
  ],
};

const CHINESE = {
  code: "zh-CN",
  otherLanguage: "English",
  untitled: "贝叶斯网",
  variables: (count) => `${count} 个变量`,
  search: "查找变量",
  matches: (count) => (count ? `找到 ${count} 个` : "未找到"),
  map: "网络图",
  list: "列表",
  observe: "观测",
  intervene: "干预",
  hints: {
    given: "点击你已知的取值，再点一次即可取消。",
    do: "点击一个取值来强制设定它：结果随之改变，原因不受影响。",
  },
  numberHints: {
    given: "输入你已知的数值，清空输入框即可取消。",
    do: "输入一个数值来强制设定它：结果随之改变，原因不受影响。",
  },
  farHint: "点击变量即可展开，也可以放大查看。黄色表示上一步中变化较大的变量。",
  undo: "撤销",
  reset: "重置",
  close: "关闭",
  clear: (name) => `清除 ${name}`,
  zoomIn: "放大",
  zoomOut: "缩小",
  zoomFit: "显示整个网络",
  share: "复制链接",
  copied: "已复制当前情形的链接。",
  copyByHand: "请从地址栏复制网址，其中已包含你的证据。",
  savePicture: "保存图片",
  tags: { given: "已观测", do: "已干预", chosen: "已选择", decision: "决策", utility: "◆ 效用" },
  hidden: "隐变量",
  typeNumber: "输入数值",
  notNumber: (text) => `“${text}”不是数值，请写成 12.5 这样的形式。`,
  unknownTerms: (terms) => `网络中没有 ${terms}，已忽略链接中的这一部分。`,
  findings: "已知证据",
  handle: (count) => (count ? `详情 · ${count} 条证据` : "详情"),
  noFindings: "暂无证据。条形表示各取值的先验概率。",
  or: " 或 ",
  comma: "、",
  chanceOfFindings: (chance) => `出现这些证据的概率：${chance}`,
  undecided: "数据无法确定部分边的方向，因此这次干预的效果并不可靠。",
  impossible: "这不可能发生",
  conflict: (findings, count) =>
    `按照这个网络，${findings} 不可能${count > 1 ? "同时" : ""}出现。请撤销，或清除一条证据。`,
  tooEarly: "请先做决策",
  awaited: (name) => `你观测的变量取决于 ${name}。请先选择它的一个选项，或撤销。`,
  changes: "变化最大",
  choices: "期望效用",
  choicesNote: "计算每个选项时，其余未定的决策均取最优。",
  best: "最优",
  waitAndSee: "视情况而定",
  expected: "期望值",
  next: "下一步观测什么",
  toLearn: "想要了解",
  chooseTarget: "选择变量",
  rankingNote: "观测各变量平均能消除的不确定性比例。",
  rankedByIntervals: "此排序只用到所输入数值所在的区间，因此可能推荐已能由这些数值推算出的变量。",
  nothingToLearn: "其他变量都不能再提供关于它的信息。",
  parents: "父结点",
  children: "子结点",
  table: "条件概率表",
  worths: "效用表",
  enlarge: "放大",
  moments: ["均值", "标准差"],
  policy: "各情形下的最优选择",
  moreRows: (count) => `另有 ${count} 行`,
  help: "使用说明",
  helpItems: [
    "条形表示在已知证据下各取值的概率。2e-4 即万分之二，1−2e-4 即 99.98%。",
    "▲ 和 ▼ 是相对上一步的变化（百分点），条形上同色的一段即增减的部分。×3 表示概率变为三倍。",
    "竖条从低到高表示各个区间，下方是均值 ± 标准差。区间宽窄不一，指向竖条即可查看。",
    "点击名称可查看说明和参数表。按住 Shift 点击多个取值，表示“其中之一”。",
    "拖动可平移，滚动或双指捏合可缩放。",
    "虚线箭头已被干预切断，点线表示决策时已知的信息，没有箭头的边方向未定。",
    "键盘：Tab 和方向键移动，Enter 选择，/ 查找，+ − 0 缩放，Ctrl+Z 撤销。",
  ],
};

let words = navigator.language.startsWith("zh") ? CHINESE : ENGLISH;

const RARE = 0.000995;

/** One state's probability as the diagrams write it, which never rounds to 0% or to 100%. */
function probabilityText(belief, state) {
  const value = belief[state];
  const rest = value > 0.5 ? sum(belief.filter((_, other) => other !== state)) : 1 - value;
  const smaller = Math.min(value, rest);
  if (smaller <= 0) return value > 0 ? "100%" : "0%";
  if (smaller < RARE) {
    const text = smaller.toExponential(1).replace(".0e", "e");
    return value < rest ? text : `1−${text}`;
  }
  const needsMore = smaller < 0.01 && Number(smaller.toFixed(4)) !== Number(smaller.toFixed(3));
  return `${(100 * value).toFixed(needsMore ? 2 : 1)}%`;
}

function shareText(share) {
  return probabilityText([share, 1 - share], 0);
}

/** In percentage points or, where a rare state has moved by less than those show, as a ratio. */
function changeText(before, now) {
  const points = 100 * Math.abs(now - before);
  if (points >= 0.05) return (now > before ? "▲" : "▼") + points.toFixed(points < 9.95 ? 1 : 0);
  const ratio = Math.max(now / before, before / now);
  if (!(ratio >= 1.5 && ratio < Infinity)) return "";
  return (now > before ? "×" : "÷") + (ratio < 995 ? Number(ratio.toPrecision(2)) : "999+");
}

/** Three digits of `spread`, or of the number itself, and never fewer than its whole digits. */
function numberText(number, spread = Math.abs(number)) {
  const size = Math.max(Math.abs(number), spread);
  const isTiny = spread > 0 && size < 1e-4;
  if (size >= 1e12 || isTiny) return number.toExponential(2);
  const scale = Math.max(spread, size / 1e12); // any further digits are noise
  const decimals = spread ? Math.max(2 - Math.floor(Math.log10(scale)), 0) : 0;
  const text = number.toLocaleString("en", { maximumFractionDigits: decimals });
  return text.replace(/^-0$/, "0").replace("-", "−");
}

/** To four digits, but no finer than that of the smallest utility, below which lies only noise. */
function utilityText(utility) {
  return numberText(utility, Math.max(Math.abs(utility), DATA.smallestUtility) / 10);
}

function momentsText({ mean, sd }) {
  return Number.isNaN(mean) ? "–" : `${numberText(mean, sd || undefined)} ± ${numberText(sd)}`;
}

function valueText(node, { states, number }) {
  return String(number ?? states.map((state) => node.labels[state]).join(words.or));
}

function findingText(node, finding) {
  const text = `${node.title} = ${valueText(node, finding)}`;
  return finding.mode === "do" ? `${text} (${tagText(node, finding)})` : text;
}

function findingsText(findings) {
  return [...findings].map((entry) => findingText(...entry)).join(words.comma);
}

/** The word beside a node's name. */
function tagText(node, finding) {
  if (finding) return words.tags[node.kind === "decision" ? "chosen" : finding.mode];
  return words.tags[node.kind] ?? "";
}
