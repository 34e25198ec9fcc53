// Extraction tasks with dates, money and line items. A model wrote the texts and their right values for this benchmark.
const record = (properties) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});
const text = { type: "string" };
const date = { type: "string", format: "date" };
const currency = { enum: ["USD", "EUR", "GBP", "JPY"] };
const amount = { type: "number" };
const items = { type: "array", items: record({ name: text, quantity: { type: "integer" }, unit_price: amount }) };
const item = (name, quantity, unit_price) => ({ name, quantity, unit_price });

const INVOICE = {
  system: "Extract the invoice as JSON: number, due (YYYY-MM-DD), total and currency.",
  schema: record({ number: text, due: date, total: amount, currency }),
};
const ORDER = {
  system: "Extract the order as JSON: its items, each with name, quantity and unit_price, and the currency.",
  schema: record({ items, currency }),
};
const BOOKING = {
  system: "Extract the booking as JSON: guest, arrival and departure (YYYY-MM-DD), and deposit as a number.",
  schema: record({ guest: text, arrival: date, departure: date, deposit: amount }),
};
const EXPENSE = {
  system: "Extract the expense as JSON: a one-sentence summary, its date (YYYY-MM-DD), amount and currency.",
  schema: record({ summary: text, date, amount, currency }),
};

const tasks = (kind, names, rows) =>
  rows.map(([user, ...values]) => ({
    ...kind,
    user,
    right: Object.fromEntries(names.map((name, index) => [name, values[index]])),
  }));

export const EXTRACTIONS = {
  invoice: tasks(
    INVOICE,
    ["number", "due", "total", "currency"],
    [
      ["Invoice INV-2041. Total: $1,250.00. Please pay by March 15, 2025.", "INV-2041", "2025-03-15", 1250, "USD"],
      ["Rechnung R-778, Betrag 1.049,90 €, fällig am 28.02.2025.", "R-778", "2025-02-28", 1049.9, "EUR"],
      [
        "Invoice 0093, issued 1 July 2025, due 31 July 2025. Net £400, VAT £80, total £480.",
        "0093",
        "2025-07-31",
        480,
        "GBP",
      ],
      ["Invoice B-12 of 10 January 2025 for 300 euros is due 14 days later.", "B-12", "2025-01-24", 300, "EUR"],
      ["Invoice JP-5: ¥88,000, payable by 2025/11/30.", "JP-5", "2025-11-30", 88000, "JPY"],
    ],
  ),
  order: tasks(
    ORDER,
    ["items", "currency"],
    [
      ["2 notebooks at $3.50 each and 1 stapler at $12.", [item("notebook", 2, 3.5), item("stapler", 1, 12)], "USD"],
      ["Espresso x3 @ €2.20\nCroissant x2 @ €1.80", [item("espresso", 3, 2.2), item("croissant", 2, 1.8)], "EUR"],
      ["Please send a dozen candles at £4 each.", [item("candle", 12, 4)], "GBP"],
      [
        "4 chairs, $45 each; 1 table, $210; 2 lamps, $19.99 each.",
        [item("chair", 4, 45), item("table", 1, 210), item("lamp", 2, 19.99)],
        "USD",
      ],
      ["5 cables for €30 in all, and one charger for €25.", [item("cable", 5, 6), item("charger", 1, 25)], "EUR"],
    ],
  ),
  booking: tasks(
    BOOKING,
    ["guest", "arrival", "departure", "deposit"],
    [
      [
        "Guest: Ada Lin. Arrives 5 May 2025, leaves 9 May 2025. Deposit $150.",
        "Ada Lin",
        "2025-05-05",
        "2025-05-09",
        150,
      ],
      [
        "Omar Haddad stays 3 nights from 2025-08-14. He paid a deposit of 90 euros.",
        "Omar Haddad",
        "2025-08-14",
        "2025-08-17",
        90,
      ],
      [
        "Room for Eva Novak, Dec 30, 2025 to Jan 2, 2026; total $600, deposit $120.",
        "Eva Novak",
        "2025-12-30",
        "2026-01-02",
        120,
      ],
      [
        "Reserva de Luis Mora del 3 al 7 de junio de 2025, con un depósito de 75,50 €.",
        "Luis Mora",
        "2025-06-03",
        "2025-06-07",
        75.5,
      ],
      [
        "Kim Park moved her stay from 1-4 April 2025 to 8-11 April 2025. Her £200 deposit stands.",
        "Kim Park",
        "2025-04-08",
        "2025-04-11",
        200,
      ],
    ],
  ),
  expense: tasks(
    EXPENSE,
    ["date", "amount", "currency"],
    [
      ["Taxi from the airport on 12 February 2025, 38.40 euros.", "2025-02-12", 38.4, "EUR"],
      ["Team lunch on Oct 3rd, 2025: $86 plus a $14 tip, $100 in all.", "2025-10-03", 100, "USD"],
      ["Paid £1,199 for a laptop on 21/09/2025.", "2025-09-21", 1199, "GBP"],
      [
        "Conference ticket, 2025-04-02: list price $500, and we paid $425 after the discount.",
        "2025-04-02",
        425,
        "USD",
      ],
      ["Train to Kyoto on 7 November 2025 for 13,320 yen.", "2025-11-07", 13320, "JPY"],
    ],
  ),
};
