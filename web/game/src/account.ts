// Making an account, signing in to one and signing out.

import type { Ledger, LedgerError, Options } from "statledger";
import { $ } from "./page.js";
import { tokenFor } from "./stand-in.js";

const SIGNED_IN = "emberwood-account";
const UNSENT = "Some of your play has not reached the server yet.";

/** None for a guest. */
export function accountToken(): Options["token"] {
  const name = localStorage.getItem(SIGNED_IN);
  return name ? () => tokenFor(name) : undefined;
}

export function offerAccount(ledger: Ledger): void {
  const say = (text: string): void => void ($("#account-note").textContent = text);
  const draw = (): void => {
    const isGuest = ledger.player.startsWith("guest:");
    $("#player").textContent = ledger.player;
    $("#sign-up").hidden = !isGuest;
    $("#sign-out").hidden = isGuest;
  };
  ledger.subscribe(draw);
  // Another tab has signed up, in or out.
  addEventListener("storage", ({ key }) => key === SIGNED_IN && location.reload());

  $("#sign-up").onsubmit = async (event) => {
    event.preventDefault();
    const name = ($("#name") as HTMLInputElement).value.trim();
    try {
      say("One moment…");
      if (event.submitter?.id === "sign-in") {
        // The status may be a minute behind, and this game is not left unless the other can open.
        await ledger.history({ limit: 1 }).catch((error: LedgerError) => {
          if (error.code === "unavailable") throw error;
        });
        if (ledger.view.pending) return say(UNSENT);
        localStorage.setItem(SIGNED_IN, name);
        return location.reload();
      }
      await ledger.link(() => tokenFor(name));
      localStorage.setItem(SIGNED_IN, name);
      say("Done. Sign in with this name in any browser to go on from here.");
      draw();
    } catch (error) {
      say(whyNot(error as LedgerError));
    }
  };
  $("#sign-out").onclick = () => (ledger.view.pending ? say(UNSENT) : leaveAccount(ledger));
}

/** The page starts again, with a new guest. */
export async function leaveAccount(ledger?: Ledger): Promise<void> {
  await ledger?.signOut();
  localStorage.removeItem(SIGNED_IN);
  location.reload();
}

function whyNot({ code, message }: LedgerError): string {
  if (code === "account_in_use") return "That name has a game already. Sign in, or pick another.";
  return code === "unavailable" ? "That needs the network." : `That did not work: ${message}`;
}
