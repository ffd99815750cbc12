// Text that lasts as long as the tab. Where storage is blocked, it lasts until a reload.

export function recall(name: string): string | null {
  try {
    return sessionStorage.getItem(`statledger.${name}`);
  } catch {
    return null;
  }
}

export function keep(name: string, text: string | null): void {
  try {
    if (text === null) sessionStorage.removeItem(`statledger.${name}`);
    else sessionStorage.setItem(`statledger.${name}`, text);
  } catch {
    // Each caller has its own copy in memory.
  }
}
