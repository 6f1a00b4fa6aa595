#!/usr/bin/env node
// Runs the hookgate binary from this platform's package. Hooks never start here: `hookgate install` registers a copy of
// the binary itself.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

/** @type {NodeJS.Signals[]} */
const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/**
 * Exits with 2, which a client takes as a refusal if someone has registered this script as a hook.
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

/** @returns {string} */
function findBinary() {
  /** @type {{ version: string, optionalDependencies: Record<string, string> }} */
  const { version, optionalDependencies } = require(require.resolve("../package.json"));
  const name = `@hookgate/${process.platform}-${process.arch}`;
  if (!(name in optionalDependencies)) {
    fail(`hookgate has no binary for ${process.platform} on ${process.arch}; build it with Cargo`);
  }
  try {
    /** @type {string} */
    const installed = require(`${name}/package.json`).version;
    if (installed !== version) {
      fail(`hookgate is at ${version} and ${name} at ${installed}; install the same version of both`);
    }
    return require.resolve(`${name}/bin/hookgate${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return fail(`the package ${name}, which has hookgate's binary, is missing; install it beside hookgate`);
  }
}

const binary = findBinary();
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
for (const signal of FORWARDED_SIGNALS) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => fail(`cannot run ${binary}: ${error.message}`));
// A shell reports death by a signal in the same way.
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
