// Exp3, and the protocol of docs/gate/protocol.md around it.
//
//   omdcheck gate --command "node examples/exp3.mjs" --as exp3
import { createInterface } from "node:readline";

class Exp3 {
  constructor(d, eta) {
    this.eta = eta;
    this.totals = Array(d).fill(0);
    this.x = Array(d).fill(1 / d);
  }

  update(arm, loss) {
    this.totals[arm] += loss / this.x[arm];
    const best = Math.min(...this.totals);
    const weights = this.totals.map((total) => Math.exp(this.eta * (best - total)));
    const sum = weights.reduce((a, b) => a + b);
    this.x = weights.map((weight) => weight / sum);
  }
}

const learners = [];

function answer(word, id, ...rest) {
  const numbers = rest.map(Number);
  switch (word) {
    case "omdcheck":
      if (rest[0] !== "exp3") throw new Error("This program is an exp3.");
      return "omdcheck 1";
    case "new":
      learners[id] = new Exp3(...numbers);
      return "ok";
    case "update":
      learners[id].update(...numbers);
      return "ok";
    case "probabilities":
      return learners[id].x.join(" ");
    default:
      throw new Error(`Unknown request: ${word}`);
  }
}

createInterface({ input: process.stdin }).on("line", (line) => process.stdout.write(`${answer(...line.split(" "))}\n`));
