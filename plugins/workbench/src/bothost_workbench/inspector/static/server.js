import { $, notify } from "./dom.js";

const POLL_MILLISECONDS = 400;
const RESTARTED = "This address is out of date. Open the one that bothost inspect printed when it last started.";
const token = new URLSearchParams(location.search).get("token");
let callsUnderWay = 0;

async function post(path, body = {}) {
  const request = { method: "POST", headers: { Authorization: `Bearer ${token}` }, body: JSON.stringify(body) };
  try {
    const response = await fetch(path, request), answer = await response.json();
    if (response.ok) return { answer };
    return { error: response.status === 401 ? RESTARTED : answer.error };
  } catch {
    return { error: "bothost did not answer. Its terminal may say why." };
  }
}

async function showProgress(started) {
  const { answer } = await post("progress");
  const seconds = Math.round((Date.now() - started) / 1000);
  $("progress").hidden = !callsUnderWay;
  $("progress-text").textContent = `${answer?.progress || "Working"} (${seconds} s)`;
}

// After a refusal, it shows the reason and gives null.
export async function call(path, body) {
  const polling = setInterval(showProgress, POLL_MILLISECONDS, Date.now());
  document.body.classList.toggle("busy", ++callsUnderWay > 0);
  if ($("notice").className === "error") $("notice").hidden = true;
  const { answer = null, error } = await post(path, body);
  clearInterval(polling);
  document.body.classList.toggle("busy", --callsUnderWay > 0);
  if (!callsUnderWay) $("progress").hidden = true;
  if (error) notify(error, { isError: true });
  return answer;
}
