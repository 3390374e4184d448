// The Join page, which exchanges an invitation for a token. The code follows the # of the link, so no proxy logs it.
"use strict";
(({ copies }) => {
  const $ = (id) => document.getElementById(id);
  const readCodeFromAddress = () => ($("invite").value = location.hash.slice(1) || $("invite").value);

  $("join").addEventListener("submit", async (event) => {
    event.preventDefault();
    $("send").disabled = true;
    try {
      const body = JSON.stringify({ invite: $("invite").value.split("#").at(-1), name: $("name").value });
      const { competitor, token } = await live.ask("api/join", { method: "POST", body }, null);
      live.token(token);
      [$("competitor").textContent, $("token").textContent] = [competitor, token];
      [$("join").hidden, $("joined").hidden] = [true, false];
      $("joined").focus();
    } catch (error) {
      $("refusal").textContent = error.message[0].toUpperCase() + error.message.slice(1);
    }
    $("send").disabled = false;
  });
  copies($("copy"), $("token"), $("copied"));
  addEventListener("hashchange", readCodeFromAddress);
  readCodeFromAddress();
  $("send").disabled = false; // The button is disabled in the HTML until its handler is attached.
})(pieces);
