// The browser's workers, and the runs that they have made. A trace is one method on one problem.

const REMEMBERED = 40; // finished traces

export class Pool {
  /** `script` is the trainer's source. A worker made from a Blob runs even from a folder. */
  constructor(script, onReport) {
    Object.assign(this, { script, onReport, workers: [], traces: new Map(), jobs: 0 });
  }

  /** The trace with this key, as far as it has got. `error` says why it cannot be trained. */
  trace(key, job, error) {
    const fresh = { job, error, frames: [], epoch: 0, isFinished: Boolean(error) };
    const trace = this.traces.get(key) ?? fresh;
    this.traces.delete(key); // the last to be used is the last to go
    this.traces.set(key, trace);
    if (this.traces.size > REMEMBERED) this.traces.delete(this.traces.keys().next().value);
    return trace;
  }

  /** Have a worker on each of these that is unfinished, and on nothing else. */
  work(traces, isPaused) {
    const wanted = traces.filter((trace) => !trace.isFinished);
    for (const worker of this.workers) {
      if (!worker.trace || wanted.includes(worker.trace)) continue;
      if (!worker.trace.isFinished) Object.assign(worker.trace, { frames: [], epoch: 0 });
      Object.assign(worker, { trace: null, id: null }).postMessage({ id: null });
    }
    for (const trace of wanted) {
      const busy = this.workers.find((worker) => worker.trace === trace);
      const worker = busy ?? this.workers.find((each) => !each.trace) ?? this.hire();
      if (!busy) Object.assign(worker, { trace, id: ++this.jobs });
      worker.postMessage({ id: worker.id, job: busy ? null : trace.job, isPaused });
    }
  }

  hire() {
    this.url ??= URL.createObjectURL(new Blob([this.script], { type: "text/javascript" }));
    const worker = new Worker(this.url);
    worker.onmessage = ({ data: { id, frame, ...news } }) => {
      if (id !== worker.id) return;
      if (frame) worker.trace.frames.push(frame);
      Object.assign(worker.trace, news);
      this.onReport(news.isFinished);
    };
    worker.onerror = () => {
      const error = "This page may not start a worker. Open the page of `wlkit playground`.";
      worker.onmessage({ data: { id: worker.id, error, isFinished: true } });
    };
    this.workers.push(worker);
    return worker;
  }

  close() {
    for (const worker of this.workers) worker.terminate();
    URL.revokeObjectURL(this.url);
  }
}
