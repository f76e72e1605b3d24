// Answers on their way to the server. Each stays in the browser's storage until the server has replied to it,
// so that a dead connection, a closed tab or an ended session loses nothing.

export class Outbox {
  constructor(owner) {
    this.prefix = `photodesk.vote.${owner}.`;
    this.waiting = new Map();
    this.storage((storage) => {
      for (const key of Object.keys(storage).filter((key) => key.startsWith(this.prefix))) {
        this.waiting.set(key.slice(this.prefix.length), JSON.parse(storage.getItem(key)));
      }
    });
  }

  // Only the latest word on a ballot matters, so an undo replaces a vote that has not left yet.
  put(ballot, vote) {
    this.waiting.set(ballot, vote);
    this.storage((storage) => storage.setItem(this.prefix + ballot, JSON.stringify(vote)));
  }

  settle(ballot, vote) {
    if (this.waiting.get(ballot) !== vote) return;
    this.waiting.delete(ballot);
    this.storage((storage) => storage.removeItem(this.prefix + ballot));
  }

  storage(use) {
    try {
      use(localStorage);
    } catch {
      // Storage is switched off or full. The page still retries, and warns before it is closed.
    }
  }
}
