// Reports what is typed into a field for a secret. It runs in a world of its own, which the page cannot see.
const SECRET = /passw|passphrase|passcode|pwd|secret|token|one-time-code|cc-(number|csc)|(?<![a-z])(pass|pin|otp|totp|mfa|cvv|cvc)(?![a-z])/i;
const keys = new WeakMap();

function keyOf(field) {
  if (!keys.has(field)) keys.set(field, `${Math.random()}`);
  return keys.get(field);
}

// A "show password" button makes it a text field, perhaps before anything is typed.
new MutationObserver((changes) => {
  for (const { target, oldValue } of changes) if (oldValue?.toLowerCase() === "password") keyOf(target);
}).observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });

function report(event) {
  const [field] = event.composedPath();
  if (!(field instanceof HTMLInputElement) || ["checkbox", "radio"].includes(field.type)) return;
  const isMasked = getComputedStyle(field).webkitTextSecurity !== "none";
  if (!isMasked && !keys.has(field) && !SECRET.test(`${field.type} ${field.name} ${field.id} ${field.autocomplete}`)) return;
  recorderTyped(JSON.stringify([keyOf(field), field.value, event.type === "change"]));
}

addEventListener("input", report, true);
addEventListener("change", report, true);
