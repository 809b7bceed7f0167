// Starts the built programs and a broker for a test, and stops them after it.

const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const net = require("node:net");
const os = require("node:os");
const path = require("node:path");

/** @typedef {import("node:test").TestContext} Test */

const root = path.resolve(__dirname, "../../..");
const edgerule = path.join(root, "bin/edgerule");
const edgeruled = path.join(root, "bin/edgeruled");

/** A folder in which programs run. */
class Workplace {
  /** @param {Test} t */
  constructor(t) {
    this.dir = fs.mkdtempSync(path.join(os.tmpdir(), "edgerule-browser-"));
    /** @type {(() => Promise<unknown>)[]} */
    this.stops = [];
    this.brokerPort = "";
    t.after(async () => {
      for (const stop of this.stops.toReversed()) await stop();
      fs.rmSync(this.dir, { recursive: true });
    });
  }

  /**
   * @param {string} name
   * @param {string} text
   */
  write(name, text) {
    fs.writeFileSync(path.join(this.dir, name), text);
  }

  /** @param {string} name */
  read(name) {
    return fs.readFileSync(path.join(this.dir, name), "utf8");
  }

  /** @param {string[]} args */
  edgerule(...args) {
    return execFileSync(edgerule, args, { cwd: this.dir, encoding: "utf8", stdio: "pipe" });
  }

  /**
   * Returns when the program has printed something that matches ready, with the match's first group.
   * @param {string} program
   * @param {string[]} args
   * @param {RegExp} ready
   */
  async start(program, args, ready) {
    const child = spawn(program, args, { cwd: this.dir, env: { ...process.env, TMPDIR: this.dir } });
    const exit = once(child, "exit");
    const stop = async () => {
      child.kill("SIGINT");
      return (await exit)[0];
    };
    this.stops.push(stop);
    let output = "";
    /** @type {string} */
    const found = await new Promise((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr]) {
        stream.on("data", (text) => {
          output += text;
          const match = output.match(ready);
          if (match) resolve(match[1]);
        });
      }
      exit.then(() => reject(new Error(`${program} ended:\n${output}`)), reject);
    });
    return { found, stop, output: () => output };
  }

  /** @param {string[]} flags */
  async demo(...flags) {
    const { found: url, stop } = await this.start(edgerule, ["demo", ...flags], /Open (\S+)\n/);
    return { url, stop };
  }

  async broker() {
    const probe = net.createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    this.brokerPort = String(/** @type {net.AddressInfo} */ (probe.address()).port);
    await once(probe.close(), "close");
    this.write("mosquitto.conf", `listener ${this.brokerPort} 127.0.0.1\nallow_anonymous true\n`);
    await this.start("mosquitto", ["-c", "mosquitto.conf"], /(running)/);
  }

  brokerFlags() {
    return this.brokerPort ? ["--broker", `mqtt://127.0.0.1:${this.brokerPort}`, "--id", "site1"] : [];
  }

  /**
   * Runs model.edgerule, on the broker if there is one.
   * @param {string[]} flags
   */
  async controller(...flags) {
    const args = ["--model", "model.edgerule", "--state-dir", "state", "--web", ":0", ...this.brokerFlags(), ...flags];
    const { found: url, stop, output } = await this.start(edgeruled, args, /live page" address=(\S+) /);
    return { url, stop, output };
  }

  /** Sends data.csv to the controller, which also waits until that listens. */
  send() {
    this.edgerule("send", "model.edgerule", "--data", "data.csv", ...this.brokerFlags());
  }

  /**
   * @param {string} topic
   * @param {unknown} value
   */
  publish(topic, value) {
    execFileSync("mosquitto_pub", ["-h", "127.0.0.1", "-p", this.brokerPort, "-q", "1", "-t", `edgerule/site1/${topic}`, "-m", JSON.stringify(value)]);
  }
}

/** @param {number} days */
function dayFromNow(days) {
  return new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);
}

module.exports = { Workplace, dayFromNow, root };
