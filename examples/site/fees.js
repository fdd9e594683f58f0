fetch("fees.json").then((reply) => reply.json()).then(({ notice, rows }) => {
  const table = document.createElement("table");
  for (const [number, values] of rows.entries()) {
    const row = table.insertRow();
    for (const value of values) row.appendChild(document.createElement(number ? "td" : "th")).textContent = value;
  }
  const paragraph = Object.assign(document.createElement("p"), { textContent: notice });
  document.getElementById("fees").replaceChildren(paragraph, table);
});
