// The globals that FastGPT gives a script. `__host` is how the Python side sees what happens.
globalThis.__host = { timers: [], logs: [], signatures: {}, unsigned: null, outcome: null };

{
  const host = __host;
  const log = (...values) => {
    const line = values.map((v) => (typeof v === "string" ? v : JSON.stringify(v))).join(" ");
    if (host.logs.length < 200) host.logs.push(line.slice(0, 1000));
  };
  const lacking = (what) => () => {
    throw new Error(`${what} is not available in a code node.`);
  };

  globalThis.console = { log, info: log, warn: log, error: log, debug: log };
  globalThis.setTimeout = (callback, ms) => {
    host.timers.push({ at: Date.now() + (Number(ms) || 0), callback });
    host.timers.sort((a, b) => a.at - b.at);
  };
  globalThis.delay = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  globalThis.countToken = (text) => Math.ceil(String(text ?? "").length / 4);
  globalThis.strToBase64 = (text, prefix = "") => prefix + btoa(unescape(encodeURIComponent(text)));
  globalThis.createHmac = (algorithm, secret) => {
    const key = JSON.stringify([String(algorithm), String(secret)]);
    if (key in host.signatures) return host.signatures[key];
    host.unsigned ??= key;
    throw new Error("createHmac was given too many different secrets.");
  };
  globalThis.require = (name) => lacking(`The module '${name}'`)();
  globalThis.SystemHelper = {
    countToken,
    strToBase64,
    createHmac,
    delay,
    httpRequest: lacking("The network"),
  };

  host.start = async (main, input) => {
    try {
      const result = await main(JSON.parse(input), {});
      host.outcome = JSON.stringify({ result, logs: host.logs });
    } catch (error) {
      host.outcome = JSON.stringify({ error: String(error ?? "out of memory") });
    }
  };
}
