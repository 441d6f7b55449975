// Runs the program that Python planned. A table is a scope of variables, and its values with the
// last variable changing fastest.

// No table holds a number above 1, so an underflow is nothing beside a total this large.
const TRUSTED_TOTAL = 1e-150;

const ONE = { scope: [], values: Float64Array.of(1) };
const LOG_ONE = { scope: [], values: Float64Array.of(0) };

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

function largest(numbers) {
  return numbers.reduce((most, number) => Math.max(most, number), -Infinity);
}

function clamp(number, low, high) {
  return Math.min(Math.max(number, low), high);
}

function addLogs(a, b) {
  if (a === -Infinity) return b;
  return Math.max(a, b) + Math.log1p(Math.exp(-Math.abs(a - b)));
}

class Executor {
  constructor(program) {
    this.sizes = program.sizes;
    this.steps = program.steps;
  }

  /**
   * Each factor is a pair of tables to multiply. Returns the log of the total of their product,
   * and each factor's joint distribution. Returns null if that total is 0.
   */
  run(factors) {
    return this.#runSteps(factors, false) ?? this.#runSteps(factors, true);
  }

  /** Multiply two tables, and sum out the variables that are not in the scope. */
  contract(left, right, scope, inLogs = false) {
    const axes = [...new Set([...scope, ...left.scope, ...right.scope])];
    // Two loops, each over about half of the axes, need only short lists of offsets.
    const half = axes.length >> 1;
    const scopes = [left.scope, right.scope, scope];
    const [outerLeft, outerRight, outerResult] = this.#offsets(axes.slice(0, half), scopes);
    const [innerLeft, innerRight, innerResult] = this.#offsets(axes.slice(half), scopes);
    const values = new Float64Array(this.#cells(scope)).fill(inLogs ? -Infinity : 0);
    for (let outer = 0; outer < outerResult.length; outer++) {
      for (let inner = 0; inner < innerResult.length; inner++) {
        const a = left.values[outerLeft[outer] + innerLeft[inner]];
        const b = right.values[outerRight[outer] + innerRight[inner]];
        const cell = outerResult[outer] + innerResult[inner];
        values[cell] = inLogs ? addLogs(values[cell], a + b) : values[cell] + a * b;
      }
    }
    return { scope, values };
  }

  #runSteps(factors, inLogs) {
    const tables = [];
    const joints = [];
    let logTotal = 0;
    for (const [number, [kind, left, right, place, scope]] of this.steps.entries()) {
      if (kind === "one") {
        tables[number] = inLogs ? LOG_ONE : ONE;
      } else if (kind === "load") {
        const pair = inLogs ? factors[place].map(toLogs) : factors[place];
        tables[number] = this.contract(...pair, scope, inLogs);
      } else if (kind === "sum") {
        tables[number] = this.contract(tables[left], tables[right], scope, inLogs);
      } else if (kind === "total") {
        const total = tables[left].values[0];
        if (!(total > (inLogs ? -Infinity : TRUSTED_TOTAL))) return null;
        logTotal += inLogs ? total : Math.log(total);
      } else {
        const total = tables[right].values[0];
        const share = (value) => (inLogs ? Math.exp(value - total) : value / total);
        joints[place] = { scope, values: tables[left].values.map(share) };
      }
    }
    return { logTotal, joints };
  }

  #cells(scope) {
    return scope.reduce((cells, variable) => cells * this.sizes[variable], 1);
  }

  /** In a table of each scope, the cell of every configuration of these variables. */
  #offsets(variables, scopes) {
    return scopes.map((scope) => {
      const offsets = [0];
      for (const variable of variables.toReversed()) {
        const position = scope.indexOf(variable);
        const stride = position < 0 ? 0 : this.#cells(scope.slice(position + 1));
        const added = offsets.length * (this.sizes[variable] - 1);
        for (let i = 0; i < added; i++) offsets.push(offsets[i] + stride);
      }
      return offsets;
    });
  }
}

/** A density brings its own logarithms, since its values may have underflowed. */
function toLogs(table) {
  return { scope: table.scope, values: table.logs ?? table.values.map(Math.log) };
}
