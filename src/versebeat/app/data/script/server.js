// The server client, and cancellable tasks with a status line and progress.

import { $, generateId, setStatus, sleepMs } from "./dom.js";

const POLL_INTERVAL_MS = 400;
let server = null;

export class ConnectionError extends Error {}

export function setServer(gradioServer) {
  server = gradioServer;
}

/** Return the server's response to `action`, or throw an error whose message can be shown to the user. */
export async function sendRequest(action, payload) {
  const response = await server.handle_request({ action, ...payload }).catch(() => null);
  if (!response) throw new ConnectionError("the server did not answer; your song is still here");
  if (response.error) throw new Error(response.error);
  return response;
}

/** Runs one task at a time, and reports it in `#NAME-status` and, if that element exists, `#NAME-progress`. */
export class TaskRunner {
  static #instances = [];
  #activeTask = null;

  /** Cancel the task of every runner and clear its status. */
  static cancelAllTasks() {
    for (const runner of TaskRunner.#instances) runner.cancelTask();
  }

  constructor(name) {
    TaskRunner.#instances.push(this);
    this.statusId = `${name}-status`;
    this.progressPanel = $(`${name}-progress`);
    this.progressPanel?.querySelector("button").addEventListener("click", () => this.cancelTask("cancelled"));
  }

  get isRunning() {
    return Boolean(this.#activeTask);
  }

  setStatus(message, severity) {
    setStatus(this.statusId, message, severity);
  }

  /** Cancel the active task, discard its result and show `message`. */
  cancelTask(message) {
    if (this.#activeTask?.jobId) sendRequest("cancel", { job_id: this.#activeTask.jobId }).catch(() => {});
    this.#finishTask();
    this.setStatus(message);
  }

  /**
   * Cancel the active task, run `callback`, and show any error that it throws.
   *
   * `callback` receives a `sendRequest` that throws, with no error shown, once this task is cancelled or superseded.
   */
  async runTask(callback) {
    this.cancelTask();
    const task = {};
    this.#activeTask = task;
    this.#showProgress({ message: "working" });
    try {
      await callback((action, payload) => this.#sendRequest(task, action, payload));
    } catch (error) {
      if (this.#activeTask === task) this.setStatus(error.message, "error");
    }
    if (this.#activeTask === task) this.#finishTask();
  }

  async #sendRequest(task, action, payload) {
    if (this.#activeTask !== task) throw new Error("cancelled");
    const jobId = this.progressPanel ? generateId() : "";
    task.jobId = jobId;
    if (jobId) this.#pollProgress(task, jobId);
    const response = await sendRequest(action, { ...payload, job_id: jobId }).finally(() => {
      task.jobId = "";
    });
    if (this.#activeTask !== task) throw new Error("cancelled");
    return response;
  }

  async #pollProgress(task, jobId) {
    const isPending = () => this.#activeTask === task && task.jobId === jobId;
    for (await sleepMs(POLL_INTERVAL_MS); isPending(); await sleepMs(POLL_INTERVAL_MS)) {
      const progress = await sendRequest("progress", { job_id: jobId }).catch(() => ({}));
      if (isPending() && progress.message) this.#showProgress(progress);
    }
  }

  #showProgress({ message, fraction = null }) {
    if (!this.progressPanel) return;
    this.setStatus(`${message}…`);
    this.progressPanel.hidden = false;
    const progressBar = this.progressPanel.querySelector("progress");
    if (fraction === null) progressBar.removeAttribute("value");
    else progressBar.value = fraction;
  }

  #finishTask() {
    this.#activeTask = null;
    if (this.progressPanel) this.progressPanel.hidden = true;
    if ($(this.statusId).textContent.endsWith("…")) this.setStatus();
  }
}
